#!/usr/bin/env bash
# sleet-bench and its report, in runs too short to measure anything.
source "$SLEET_SOURCE/tests/support/script.sh"

# bench STATUS FILTER [FLAG...]
bench() {
    run "$1" sleet-bench --duration=0.001 --benchmark_format=json --scratch=. \
        --benchmark_filter="$2" "${@:3}"
}

# field FILTER: of the first benchmark in the file out.
field() {
    jq -c ".benchmarks[0] | $1" out
}

# The report, on a copy of the page: it fails if a benchmark or a counter that it names is missing.
test_the_report_fills_every_table_and_judges_every_target() {
    (($(nproc) > 1)) || skip "one CPU"
    mkdir docs
    sed '/^<!-- begin/,/^<!-- end/{/^<!--/!d}' "$SLEET_SOURCE/docs/performance.md" >docs/performance.md
    PYTHONPATH=$SLEET_SOURCE TMPDIR=$PWD run 0 python3 -B -m bench.report sleet-bench \
        --earlier=sleet-bench --processes=1 --scale=0.01 --page \
        warm cold cold_clock quiet gateway neighbour tail rate
    for target in 0.55 0.7 0.9 1.5 0.6 0.45 0.65 2 0.25 1.05; do
        grep -qE "(met|MISSED) $target\b" out || fail "no verdict on $target: $(cat out)"
    done
    equal "$(grep -A1 '^<!-- begin' docs/performance.md | grep '^<!-- end')" '<!-- end alternatives -->'
    equal "$(compgen -G 'sleet-bench-*' || true)" ""
}

# A lower bound, which no load on the host can break.
test_a_quiet_call_follows_a_second_of_sleep() {
    bench 0 '^quiet/'
    equal "$(field '[.samples, .real_time >= 1000, .time_unit]')" '[1,true,"ms"]'
}

# Counts, not times. The textbook generator's is known, and so checks the counting.
test_a_burst_has_at_most_one_locked_instruction_in_eight_ids() {
    grep -q '^CMAKE_BUILD_TYPE:.*=Rel' "$SLEET_BUILD/CMakeCache.txt" || skip "not optimized"
    [[ $(sleet-bench --benchmark_list_tests) == *locked/* && ! $SLEET_SANITIZE ]] ||
        skip "it steps through plain x86-64 code"
    bench 0 '^locked/textbook/'
    equal "$(field .locked_per_id)" 1
    [[ $(sleet info --json | jq -r .clock) == tsc ]] || skip "runs need the cycle counter"
    bench 0 '^locked/next/'
    equal "$(field '.locked_per_id | . > 0 and . <= 1 / 8')" true
}

test_waiting_for_the_cap_fails_the_run() {
    bench 1 '^warm/next/' --options='layout=time:41,sequence:9 order=strict'
    contains out "calls waited"
}

test_a_failed_call_fails_the_run() {
    bench 1 '^rate/next/threads:1/' --options='layout=time:41,sequence:9 order=strict timeout=0'
    contains out "a call failed"
    lacks out ids_per_second
}

test_a_wrong_library_option_is_named() {
    bench 2 . --options=colour=red
    contains err colour
    bench 2 . --order sideways
    contains err sideways
}

test_wrong_usage_is_named() {
    bench 2 . --duration=soon
    contains err "--duration soon: expected"
    bench 2 . --colour
    contains err "unknown flag --colour"
    bench 2 nothing
    contains err "no benchmark matches"
    bench 1 . --scratch=missing
    contains err "cannot make a scratch registry in missing"
}

run_tests
