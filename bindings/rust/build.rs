//! Links the libsleet that pkg-config finds.

use std::process::{exit, Command};

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    let query = ["--variable=libdir", "sleet >= 0.3"];
    match Command::new("pkg-config").args(query).output() {
        Ok(found) if found.status.success() => {
            let directory = String::from_utf8_lossy(&found.stdout).replace("\\ ", " ");
            println!("cargo:rustc-link-search=native={}", directory.trim_end());
            println!("cargo:rustc-link-lib=dylib=sleet");
        }
        _ => {
            eprintln!(
                "pkg-config cannot find libsleet 0.3 or later. Install both. For a prefix of your \
                 own, set PKG_CONFIG_PATH to the directory that holds sleet.pc."
            );
            exit(1);
        }
    }
}
