#!/usr/bin/env bash
# C on the installed library, and Python, Java, Go and Rust on the standalone build, mint at once on
# one segment, and are killed as they do.
source "$SLEET_SOURCE/tests/languages/common.sh"

together=$SLEET_SOURCE/tests/languages/together

prepare_java
prepare_go
prepare_rust
install_python
quietly javac -cp "$jar" -d "$stage" "$together/Member.java"
quietly env --chdir="$projects/go" go build -o "$stage/go-member" ./member
quietly env --chdir="$projects/rust" cargo build --offline
# shellcheck disable=SC2046 # a list of flags
quietly cc -O2 "$together/member.c" -o "$stage/c-member" $(pkg-config --cflags --libs sleet)

judge() {
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir sleet) python3 "$together/judge.py" "machine=9 timeout=1m open_timeout=1m $*" \
        "$stage/c-member" "python3 '$together/member.py'" "$stage/go-member" \
        "java -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp $jar:$stage Member" \
        "$stage/target/debug/member"
}

test_with_one_stream() {
    judge "share=$segments/one"
}

test_with_several_streams() {
    judge "share=$segments/several streams=4"
}

run_tests
