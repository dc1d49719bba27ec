#!/usr/bin/env bash
source "$SLEET_SOURCE/tests/languages/common.sh"

prepare_rust
write_line_vectors
commit_sources
export CFLAGS=-O0 # quicker to compile
host=$(rustc -vV | sed -n 's/^host: //p')

test_the_binding() {
    cd "$stage/source/bindings/rust"
    contains Cargo.toml "version = \"$(pkg-config --modversion sleet)\""
    cargo test --offline
}

# make_project: the page's example, with the page's dependency. Cargo keeps clones in its home.
make_project() {
    export CARGO_HOME=$stage/cargo CARGO_TARGET_DIR=$PWD/target
    quietly cargo init --vcs none --name project
    example rust rust 1 >src/main.rs
    example rust toml 1 | sed "/^\[dependencies\]$/d; s|file:///[^\"]*|file://$stage/source|" >>Cargo.toml
}

test_the_pages_example_with_a_git_dependency() {
    make_project
    run 0 on_a_bare_host cargo run
    check_json_output
    needs_only_libc target/debug/project

    use_etcd
    run 1 cargo run
    contains err "the Cargo feature etcd"
    run 101 on_a_bare_host cargo run --features sleet/etcd
    contains err "needs pkg-config and the headers of libcurl jansson"
    run 0 cargo run --features "$(sed -n 's|^\(\w*\) = \[\]$|sleet/\1|p' "$stage/source/bindings/rust/Cargo.toml" | xargs)"
    has_every_module target/debug/project
    check_json_output
}

# mints_statically TARGET: from the crate that cargo packs, which has no link to the clone.
mints_statically() {
    [[ -d $(rustc --print target-libdir --target "$1") ]] || skip "Rust has no target $1"
    quietly cargo package --offline --no-verify --manifest-path "$stage/source/bindings/rust/Cargo.toml"
    tar -xf "$CARGO_TARGET_DIR"/package/sleet-*.crate --one-top-level=crate --strip-components=1
    make_project
    sed -i 's/git = "[^"]*"/path = "crate"/' Cargo.toml
    run 0 on_a_bare_host env RUSTFLAGS="-C target-feature=+crt-static" cargo run --target "$1"
    check_json_output
    is_static "target/$1/debug/project"
}

test_a_static_program_with_glibc() {
    mints_statically "$host"
}

test_a_static_program_with_musl() {
    need_programs musl-gcc
    mints_statically "${host/gnu/musl}"
}

run_tests
