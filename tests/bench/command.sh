#!/usr/bin/env bash
# sleet-bench, in runs too short to measure anything.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

peer=$1

# bench STATUS FILTER [FLAG...]
bench() {
    run "$1" sleet-bench --duration=0.004 --benchmark_min_time=0.001 --benchmark_format=json \
        --scratch=. --benchmark_filter="$2" "${@:3}"
}

test_every_subject_runs() {
    bench 0 '^call/' --peer="counter:$peer" --variant='own:registry=mine/{layout} order=strict'
    for subject in sleet sleet_{strict,kernel,shared,own} mutex cas cas_counter \
        {counter,floor}{,_locked} peer_counter; do
        contains out "\"call/$subject/threads:1/"
    done
    contains out '"label": "clock=kernel'
    [[ -d mine/wide ]] || fail "the variant's registry was not used"
    equal "$(compgen -G 'sleet-bench-*' || true)" ""
}

# Not wake: under a sanitizer, a thread may never reach the cap.
test_every_family_reports() {
    bench 0 '^(open|batch|burst|rate|sustained|fresh|alone|disturbance)/sleet/threads:1/'
    for counter in open_ms ns_per_id ids_per_second designed p99.9 service_p50 faults; do
        contains out "\"$counter\":"
    done
}

# figure NAME: the whole part of the first counter with this name.
figure() {
    LC_ALL=C awk -v name="\"$1\":" '$1 == name { printf "%d", $2; exit }' out
}

test_subjects_take_turns() {
    bench 0 '^(warm|cold_256)/' --peer="counter:$peer"
    for subject in sleet sleet_{twin,shared} cas cas_counter peer_counter empty; do
        contains out "\"$subject.ns_per_id\":"
        contains out "\"$subject.p90\":"
    done
    contains out '"sleet_batch.ns_per_id":'
    contains out '"sleet_at.ns_per_id":'
    contains out '"sleet_warmed.p50":'
    lacks out floor
    # A fifth generator would be slower than its twin.
    awk '/"name":/ { open = 0 } /"sleet.*\.(ns_per_id|p50)":/ && ++open > 4 { exit 1 }' out ||
        fail "more than four generators took turns"
}

# A lower bound, which no load on the host can break.
test_the_cold_call_is_the_first_of_its_tick() {
    PEER_SLOW=1 bench 0 '^cold_0/' --peer="slow:$peer" --duration=0.2
    (($(figure peer_slow.p50) + $(figure empty.p50) >= 4900)) || fail "$(cat out)"
}

test_a_pair_has_one_sleet_subject_and_its_baseline() {
    cp -L "$SLEET_BUILD/lib/libsleet.so" copy.so
    bench 0 '^pair_(warm|cold_256)/' --earlier=./copy.so
    equal "$(jq -r '.benchmarks[] | [keys[] | scan("(.*)\\.(?:ns_per_id|p50)")[]] - ["empty"] | join(" ")' out |
        LC_ALL=C sort -u | paste -sd,)" "$(printf '%s,' 'cas sleet' 'cas sleet_stream' 'cas sleet_warmed' \
            'cas_counter sleet' 'cas_counter_inline sleet_inline' 'cas_inline sleet_inline')sleet_earlier sleet_present"
}

# Lower bounds, which no load on the host can break.
test_a_quiet_call_follows_a_second_of_sleep() {
    bench 0 '^pair_quiet/.*:inline/'
    (($(figure rounds) == 1)) || fail "$(cat out)"
    jq -e '.benchmarks[0] | .real_time >= 1000 and .time_unit == "ms"' out >/dev/null || fail "$(cat out)"
}

test_streams_have_rates() {
    (($(nproc) > 1)) || skip "one CPU"
    bench 0 '^streams/'
    equal "$(grep -c '"ids_per_second": [1-9]' out)" 5
}

test_calls_cross_cpus() {
    (($(nproc) > 1)) || skip "one CPU"
    bench 0 '^(reply|hop)/sleet(_strict)?/'
    equal "$(grep -c '"ids_per_second": [1-9]' out)" 4
}

test_members_are_measured() {
    [[ $SLEET_SANITIZE != *thread* ]] || skip "TSan allows no new thread in a forked child"
    bench 0 '^(processes|join|restart.*)/.*:1/|^idle/.*:10/' --options=window=200ms
    for counter in ids_per_second first_id_ms cpu_share writes; do
        contains out "\"$counter\":"
    done
    for fate in killed stopped; do
        bench 0 "^keeper_$fate/" --options=window=500ms
        (($(figure takeovers) >= 1 && $(figure calls) > 0)) || fail "$(cat out)"
    done
}

test_a_failed_call_fails_the_run() {
    PEER_CALLS=50 bench 1 '^rate/peer_counter/threads:1/' --peer="counter:$peer"
    contains out "a call gave -42"
    lacks out ids_per_second
    PEER_CALLS=3 bench 1 '^cold_0/' --peer="counter:$peer"
    lacks out p50
}

test_waiting_for_the_cap_fails_the_run() {
    bench 1 '^rate/sleet/threads:1/' --options='layout=time:41,sequence:4 order=strict'
    contains out "calls waited"
}

test_a_wrong_library_option_is_named() {
    bench 1 '^call/sleet/' --options=colour=red --benchmark_repetitions=3
    contains out colour
}

test_wrong_usage_is_named() {
    bench 2 . --duration=soon
    contains err "--duration takes seconds"
    bench 2 . --colour
    contains err "unknown argument '--colour'"
    bench 2 nothing
    contains err "no benchmark matches"
    bench 2 . --variant=strict:order=strict
    contains err "the name sleet_strict is taken"
    bench 2 . --variant=twin:order=strict
    contains err "the name sleet_twin is taken"
    bench 2 . --peer=./peer.so
    contains err "must be a name"
    bench 2 . --peer=gone:./gone.so
    contains err "cannot load the peer"
    bench 2 . --peer="wrong:$SLEET_BUILD/lib/libsleet.so"
    contains err "has no function peer_next"
    PEER_CALLS=0 bench 2 . --peer="counter:$peer"
    contains err "peer_open"
    bench 2 . --earlier="$peer"
    contains err "is no build of libsleet"
    bench 2 . --earlier="$SLEET_BUILD/lib/libsleet.so"
    contains err "is the library in use"
    bench 1 . --scratch=missing
    contains err "cannot make missing/"
}

test_help_has_both_kinds_of_flag() {
    run 0 sleet-bench --help
    contains out --peer=NAME:FILE
    contains out --benchmark_filter
}

run_tests
