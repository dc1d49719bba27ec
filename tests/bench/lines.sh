#!/usr/bin/env bash
# How many cache lines a call in a fresh tick touches, by a trace of the built library.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

# trace OPTIONS: sets lines.
trace() {
    run 0 gdb -nx -batch -x "$SLEET_SOURCE/bench/trace/lines.py" \
        --args sleet-traced-call "machine=1 $1"
    lines=$(sed -nE 's/.*"data_lines": ([0-9]+).*/\1/p' out)
    [[ $lines ]] || fail "the trace failed: $(cat err)"
}

# The bound is for the cycle counter: the kernel's clock has data of its own.
at_most_four() {
    trace "$1"
    grep -q 'clock=tsc commit=rseq' err || skip "$(cat err)"
    contains out '"caller_lines": 1,'
    ((lines >= 2 && lines <= 4)) || fail "$lines lines: $(cat out)"
}

test_a_private_generator_touches_at_most_four() {
    at_most_four ""
}

test_a_member_touches_at_most_four() {
    share=$(mktemp -d /dev/shm/sleet-test-XXXXXX)
    trap 'rm -rf "$share"' EXIT
    at_most_four "share=$share"
}

run_tests
