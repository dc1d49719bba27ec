#!/usr/bin/env bash
# The manual must be up to date, and true.
source "$SLEET_SOURCE/tests/support/script.sh"

manual() {
    python3 -B "$SLEET_SOURCE/tests/examples/manual.py" "$@"
}

is_up_to_date() {
    python3 -B -m scripts.manual --check "$SLEET_BUILD/bin"
}

test_generated_files_are_up_to_date() {
    cd "$SLEET_SOURCE"
    is_up_to_date
}

# stale_after FILE SED_SCRIPT GENERATED_FILE
stale_after() {
    sed -i "$2" "$1"
    run 1 is_up_to_date
    contains out "$3 is stale"
    cp "$SLEET_SOURCE/$1" "$1"
}

test_a_change_to_any_source_is_noticed() {
    cp -R "$SLEET_SOURCE"/{README.md,core,docs,scripts} .
    stale_after core/include/sleet.h 's/A wrong option/A bad option/' docs/embedding.md
    stale_after core/options/table.c 's/Up to 63/Up to 64/' docs/options.md
    stale_after core/api/metrics.c 's/CPUs served/Lanes/' docs/monitoring.md
    stale_after docs/performance.md '/begin host/{n;s/^/Another /}' README.md
}

test_links_lead_somewhere() {
    manual links
}

test_code_blocks_run() {
    [[ $SLEET_SANITIZE != *thread* ]] || skip "some run the simulation, which ThreadSanitizer cannot follow"
    run 0 cmake --install "$SLEET_BUILD" --component sleet_library --prefix "$PWD/prefix"
    local libraries
    libraries=$(dirname "$(find "$PWD/prefix" -name libsleet.so)")
    # The build's compiler, since the library may need that one's sanitizer runtime.
    mkdir bin
    printf '#!/bin/sh\nexec %q %s "$@"\n' "$(command -v "$CC")" \
        "${SLEET_SANITIZE:+-fsanitize=$SLEET_SANITIZE}" >bin/cc
    chmod +x bin/cc
    PATH=$PWD/bin:$PATH PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries \
        CMAKE_PREFIX_PATH=$PWD/prefix manual blocks
}

# makes_only_listed_calls OPTIONS ROWS: ROWS matches the rows of the table that apply.
makes_only_listed_calls() {
    run 0 strace -f -o trace manual_traced "machine=9 window=200ms $1"
    sed -nE '1,/getppid/d; /exit_group|restart_syscall/d; s/^[0-9]+ +(\w+)\(.*/\1/p' trace | sort -u >made
    contains made fdatasync
    sed -n '/^## System calls/,/^## /p' "$SLEET_SOURCE/docs/internals/embedding.md" |
        grep -E "^\| ($2)" |
        cut -d'|' -f3 | grep -oE '\w+' | sort -u >listed
    equal "$(comm -23 made listed | xargs)" ""
}

test_system_calls_are_listed() {
    [[ ! $SLEET_SANITIZE ]] || skip "a sanitizer makes calls of its own"
    [[ $(uname -m) == x86_64 && $(getconf GNU_LIBC_VERSION) == "glibc 2.36" ]] ||
        skip "the list is for x86-64 and glibc 2.36"
    strace -o trace true || skip "strace does not work here"
    segments=$(mktemp -d -p /dev/shm)
    trap 'rm -rf "$segments"' EXIT
    # The last rows depend on how the test was started; other tests cover their conditions.
    makes_only_listed_calls keeper=manual 'Always|Only'
    makes_only_listed_calls "" 'Always|Only|Unless'
    makes_only_listed_calls "share=$segments" 'Always|Only|Unless|With'
}

run_tests
