//! Compiles the C library into the crate, with the registries' modules that the features name.

use std::env;
use std::process::{exit, Command, Stdio};

fn variable(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok()
}

/// The variables are those that the crate `cc` has made the custom.
fn tool(name: &str, target: &str) -> Option<String> {
    variable(&format!("{name}_{}", target.replace('-', "_"))).or_else(|| variable(name))
}

fn usual_compiler(host: &str, target: &str) -> String {
    if host == target {
        "cc".into()
    } else if target == host.replace("-gnu", "-musl") {
        "musl-gcc".into()
    } else {
        target.replace("-unknown", "") + "-gcc"
    }
}

fn main() {
    println!("cargo:rerun-if-changed=core");
    println!("cargo:rerun-if-changed=arch");
    let [host, target, out] = ["HOST", "TARGET", "OUT_DIR"].map(|name| env::var(name).unwrap());
    if !target.contains("-linux-") {
        eprintln!("sleet needs 64-bit Linux, and the target is {target}");
        exit(1);
    }
    let compiler = tool("CC", &target).unwrap_or_else(|| usual_compiler(&host, &target));
    let modules = ["etcd", "kubernetes", "postgresql", "redis"]
        .into_iter()
        .filter(|name| env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_some());
    let built = Command::new("sh")
        .args(["core/standalone.sh", &out])
        .args(modules)
        .env("CC", compiler)
        .env("CFLAGS", tool("CFLAGS", &target).unwrap_or_default())
        .stderr(Stdio::inherit())
        .output()
        .expect("cannot run sh");
    if !built.status.success() {
        exit(1);
    }
    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=sleet");
    for flag in String::from_utf8_lossy(&built.stdout).split_whitespace() {
        if flag != "-lsleet" && (flag.starts_with("-l") || flag.starts_with("-L")) {
            println!("cargo:rustc-flags={flag}");
        }
    }
}
