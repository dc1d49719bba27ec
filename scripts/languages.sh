#!/usr/bin/env bash
# The toolchains of the Java, Go and Rust bindings.
#
#     languages.sh install   installs those that are missing; the tests skip one that cannot be had
#     languages.sh lint      runs each language's formatter and linter
#     languages.sh format    rewrites the sources as the formatters want them
source "$(dirname "$0")/common.sh"

# provide COMMAND PACKAGE: a toolchain from elsewhere, such as rustup's, will do.
provide() {
    $1 &>/dev/null || (need_packages "$2") || say "$2 could not be installed"
}

install_toolchains() {
    provide "javac -version" default-jdk-headless
    provide "command -v mvn" maven
    provide "command -v checkstyle" checkstyle
    provide "go version" golang-go
    provide "cargo --version" cargo
    provide "cargo fmt --version" rustfmt
    provide "cargo clippy --version" rust-clippy
    # For the test of a static Rust program. Debian has no package of this target.
    ! command -v rustup >/dev/null || rustup --quiet target add "$(uname -m)-unknown-linux-musl" ||
        say "Rust's musl target could not be installed"
}

mapfile -t java_files < <(find bindings/java tests/languages -name '*.java' -not -path '*/target/*')
go_modules=(bindings/go tests/languages/go)
go_folders=("${go_modules[@]}" arch core)
crates=(bindings/rust tests/languages/rust)
# The benchmark reads x86-64's counter, and its baseline needs a newer Rust than Debian's.
! rustc -vV 2>/dev/null | xargs | grep -qE '^rustc 1\.(89|9[0-9]|[0-9]{3})\..*host: x86_64' ||
    crates+=(tests/languages/rust-bench)

# Debian has no package of it. The cache is not the tests', which may be running Maven meanwhile.
google_java_format() {
    local version=1.28.0 cache=${XDG_CACHE_HOME:-$HOME/.cache}/sleet/maven-lint
    local jar=$cache/google-java-format-$version-all-deps.jar
    [[ -e $jar ]] || quietly mvn -B "-Dmaven.repo.local=$cache" "-DoutputDirectory=$cache" \
        org.apache.maven.plugins:maven-dependency-plugin:2.8:copy \
        "-Dartifact=com.google.googlejavaformat:google-java-format:$version:jar:all-deps"
    java -XX:TieredStopAtLevel=1 -jar "$jar" "$@" "${java_files[@]}"
}

lint_java() {
    google_java_format --dry-run --set-exit-if-changed
    javac --release 11 -Xlint:all -Xdoclint:all,-missing -Werror -d "$scratch/classes" \
        bindings/java/src/main/java/sleet/*.java
    # Google's rules are all warnings, which leave the status 0. Two contradict Google's formatter.
    checkstyle -c /google_checks.xml -x module-info "${java_files[@]}" >"$scratch/checkstyle"
    ! grep '^\[' "$scratch/checkstyle" | grep -vE '\[(Indentation|SingleLineJavadoc)\]$'
}

lint_go() {
    local module unformatted
    unformatted=$(gofmt -d "${go_folders[@]}" 2>&1) || true
    [[ -z $unformatted ]] || die "$unformatted"
    for module in "${go_modules[@]}"; do
        (cd "$module" && go vet ./...)
    done
    (cd bindings/go && GOARCH=arm64 go vet ./internal/...)
}

lint_rust() {
    local crate
    for crate in "${crates[@]}"; do
        cargo fmt --manifest-path "$crate/Cargo.toml" -- --check
        cargo clippy --quiet --manifest-path "$crate/Cargo.toml" --all-targets \
            --target-dir "$scratch/target" -- -D warnings
    done
}

lint() {
    local language status=0
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    export CFLAGS=-O0 CGO_CFLAGS=-O0 # the linters run none of the C that they have to compile
    for language in java go rust; do
        # In the background, since a condition would switch off set -e inside it.
        "lint_$language" &
        wait $! || { say "the checks of $language failed" && status=1; }
    done
    return $status
}

case ${1:-} in
install) install_toolchains ;;
lint)
    install_toolchains
    lint
    ;;
format)
    google_java_format --replace
    gofmt -w "${go_folders[@]}"
    for crate in "${crates[@]}"; do cargo fmt --manifest-path "$crate/Cargo.toml"; done
    ;;
*) die "usage: $0 install|lint|format" ;;
esac
