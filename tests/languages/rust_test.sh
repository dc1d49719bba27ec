#!/usr/bin/env bash
# shellcheck source=tests/languages/common.sh
source "$SLEET_SOURCE/tests/languages/common.sh"

prepare_rust

test_the_binding() {
    cd "$stage/source/bindings/rust"
    contains Cargo.toml "version = \"$(pkg-config --modversion sleet)\""
    with_library cargo test --offline
}

test_the_pages_example() {
    ln -s "$stage/source" sleet
    quietly cargo new --vcs none project
    cd project
    example rust rust 1 >src/main.rs
    example rust toml 1 | sed '/^\[dependencies\]$/d' >>Cargo.toml
    with_library run 0 cargo run --offline
    check_example_output
}

test_a_missing_or_old_library_says_what_to_install() {
    fake_old_library
    local directory
    for directory in "$PWD" "$PWD/old"; do
        PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$directory run 101 cargo check --offline \
            --manifest-path "$stage/source/bindings/rust/Cargo.toml"
        contains err "cannot find libsleet 0.3 or later"
    done
}

run_tests
