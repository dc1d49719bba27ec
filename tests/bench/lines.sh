#!/usr/bin/env bash
# How many cache lines a call in a fresh tick touches, by a trace of the built library.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

# trace OPTIONS [CALL]: sets status. The time limit is only there to end a test that has failed.
trace() {
    status=0
    timeout 100 gdb -nx -batch -x "$SLEET_SOURCE/bench/trace/lines.py" \
        --args sleet-traced-call "machine=1 $1" "${@:2}" >out 2>err || status=$?
    grep -q 'clock=.* commit=' err || fail "the trace did not finish: $(cat out err)"
}

# count OPTIONS [CALL]: sets lines. The bounds are for the cycle counter: the kernel's clock has
# data of its own.
count() {
    trace "$@"
    grep -q 'clock=tsc commit=rseq' err || skip "$(cat err)"
    lines=$(sed -nE 's/.*"data_lines": ([0-9]+).*/\1/p' out)
    [[ $status == 0 && $lines ]] || fail "the trace failed: $(cat out err)"
}

at_most_four() {
    count "$1"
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

test_a_stream_touches_one() {
    count streams=4 stream
    equal "$lines" 1
    contains out '"caller_lines": 1,'
    count streams=4 inline
    equal "$lines" 1
    contains out '"caller_lines": 0,'
}

# Every such call enters the vDSO, as others do when the tracer has held the keeper up.
test_a_call_that_never_ends_under_single_steps_is_given_up() {
    trace clock=kernel
    equal "$status" 1
    contains out "most calls left the quick path"
}

run_tests
