#!/usr/bin/env bash
# The two promises to users of the last release: what its manual showed still works, and what they
# have stored still opens.
source "$SLEET_SOURCE/tests/support/script.sh"

last_release=f775c23
git -C "$SLEET_SOURCE" cat-file -e "$last_release^{commit}" 2>/dev/null ||
    skip "this copy of the source lacks the history back to $last_release"
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git -C "$SLEET_SOURCE" archive $last_release | tar --extract -C "$release"

export LD_LIBRARY_PATH=$SLEET_BUILD/lib LIBRARY_PATH=$SLEET_BUILD/lib

# build SOURCE PROGRAM HEADERS
build() {
    local compiler=cc
    [[ $1 != *.cpp ]] || compiler=c++
    $compiler -O2 -D_GNU_SOURCE -pthread -I "$3" "$1" -o "$2" -lsleet
}

# examples_run HEADERS: the release's own test judges what they print.
examples_run() {
    local source name
    mkdir bin
    ln -s "$SLEET_BUILD/bin/sleet" bin/
    for source in "$release"/docs/examples/*.{c,cpp}; do
        name=$(basename "$source")
        build "$source" "bin/example_${name%.*}" "$1"
    done
    bin/example_fake_clock
    SLEET_SOURCE=$release SLEET_BUILD=$PWD SLEET_TEST_FILTER='' \
        run 0 bash "$release/tests/examples/examples.sh"
}

test_examples_run_if_built_again() {
    examples_run "$SLEET_SOURCE/core/include"
}

test_examples_run_as_they_were_built() {
    examples_run "$release/core/include"
}

test_the_manuals_c_code_runs() {
    printf '%s\n' 'Name: sleet' 'Description:' 'Version: 0' 'Libs: -lsleet' \
        "Cflags: -I$SLEET_SOURCE/core/include" >sleet.pc
    local runner=$SLEET_SOURCE/tests/examples/manual.py
    PKG_CONFIG_PATH=$PWD SLEET_SOURCE=$release run 0 python3 -B "$runner" blocks c
    contains out "README.md:12: run"
}

# A program that was linked with the release asks for each function by its version.
test_functions_keep_their_versions() {
    awk '/^SLEET_/ {version = $1} /^ *sleet_/ {sub(/;/, "@" version); print $1}' \
        "$release/core/api/sleet.map" | sort >released
    contains released sleet_open@SLEET_0.1
    nm --dynamic --defined-only --format=just-symbols "$SLEET_BUILD/lib/libsleet.so" |
        sed 's/@@/@/' | sort >exported
    equal "$(comm -23 released exported)" ""
}

# inline_code_ends_with STATUS HEADERS
inline_code_ends_with() {
    build "$SLEET_SOURCE/tests/compatibility/inline.c" inline "$2"
    run "$1" ./inline
}

test_the_releases_inline_code_mints_rightly() {
    inline_code_ends_with 0 "$release/core/include"
}

# As if the header had been a release's that misreads a stream's line: first under today's number
# for the line's format, and then under another.
test_inline_code_is_safe_only_by_the_lines_format() {
    [[ $(sleet info --json | jq -r .clock) == tsc ]] || skip "the inline code needs the counter"
    cp "$SLEET_SOURCE"/core/include/*.h .
    inline_code_ends_with 0 .
    sed -i 's/: (int64_t)id;/: (int64_t)id ^ 4096;/' sleet_inline.h
    inline_code_ends_with 1 .
    sed -i 's/SLEET_LINE_FORMAT = [0-9]*/SLEET_LINE_FORMAT = 255/' sleet_inline.h
    inline_code_ends_with 0 .
}

# samples_in TREE: their checksums, since a sample may move. A segment is no stored data.
samples_in() {
    find "$1/tests" -type f \( -path '*/samples/*' -o -name 'leases-*.json' \) \
        ! -name 'segment-*' -exec sha256sum {} + | sort
}

# The tests of each format open its samples, which proves nothing if a sample follows the code.
test_stored_samples_are_as_released() {
    samples_in "$release" >released
    contains released registry-1/layout
    comm -23 <(cut -d' ' -f1 released) <(samples_in "$SLEET_SOURCE" | cut -d' ' -f1) >missing
    equal "$(join missing released)" ""
}

# lists SAMPLE: what the command says of a copy of the release's sample of a registry.
lists() {
    cp -r "$release/tests/$1" "$SLEET_REGISTRY"
    sleet nodes --json | jq -r '"\(.machine) \(.state) \(.mark_ms)"' | xargs
}

test_a_directory_of_the_release_opens() {
    equal "$(lists core/samples/registry-1)" "7 free 1798761602000 8 reserved null"
}

test_a_shared_record_of_the_release_opens() {
    equal "$(lists store/samples/shared-1)" "5 free 1798761602000"
}

run_tests
