# shellcheck shell=bash
# Builds the bindings as their pages say, outside the checkout, against an installed library.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/install.sh"

install_library
projects=$stage/source/tests/languages

# A cache of its own, lest the tests install their jar over the user's.
export MAVEN_OPTS="-Dmaven.repo.local=${XDG_CACHE_HOME:-$HOME/.cache}/sleet/maven -XX:TieredStopAtLevel=1"

need_programs() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# fetching COMMAND...: a command that downloads libraries, unless it has them.
fetching() {
    "$@" >"$stage/output" 2>&1 && return
    local offline='Could not transfer|dial tcp|proxyconnect|Could not resolve'
    ! grep -qE "$offline" "$stage/output" ||
        skip "cannot download: $(grep -m 1 -E "$offline" "$stage/output")"
    fail "$*: $(tail -n 40 "$stage/output")"
}

# Sets $jar.
prepare_java() {
    need_programs java javac mvn
    copy_sources
    fetching env --chdir="$stage/source" bash -ec "$(example java sh 1)"
    jar=$stage/source/bindings/java/target/sleet-$(pkg-config --modversion sleet).jar
    [[ -e $jar ]] || fail "the jar's version is not the library's"
}

# Sets $classpath.
build_java_project() {
    fetching mvn -B -f "$projects/java" test-compile exec:exec
    # shellcheck disable=SC2034 # for the scripts that source this
    classpath=$(<"$projects/java/target/classpath")
}

# The java of the newest JDK that is installed.
newest_java() {
    local java
    for java in "$(command -v java)" /usr/lib/jvm/*/bin/java; do
        [[ ! -x $java ]] || echo "$("$java" --version | awk '{ print $2; exit }') $java"
    done | sort --version-sort | tail -n 1 | cut -d ' ' -f 2-
}

prepare_go() {
    need_programs go
    copy_sources
    export GOFLAGS=-buildvcs=false GOWORK=off
}

prepare_rust() {
    need_programs cargo
    copy_sources
    export CARGO_TARGET_DIR=$stage/target
}

write_line_vectors() {
    export SLEET_LINE_VECTORS=$stage/line-vectors
    test_line_vectors >"$SLEET_LINE_VECTORS"
}

# is_static PROGRAM, and needs_only_libc PROGRAM
is_static() {
    readelf --dynamic --program-headers "$1" >headers
    lacks headers NEEDED
    lacks headers interpreter
}

needs_only_libc() {
    equal "$(readelf --dynamic "$1" | awk '/NEEDED/ && !/lib(c|m|dl|pthread|gcc_s)\.so|ld-linux/')" ""
}
