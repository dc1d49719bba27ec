#!/usr/bin/env bash
# sleet-stress --call stream.
source "$SLEET_SOURCE/tests/stress/common.sh"

export TMPDIR=$segments

members=(--share "$segments" --processes 6 --rate 20000 --kills 40 --seed 5)

test_streams_rise_across_threads() {
    passes --call stream --streams 2 --threads 4 --placement migrating --ids 200000
    holds '.call == "stream" and .streams == 2'
    passes --call stream --threads 3 --ids 200000
    passes --call stream --order strict --clock kernel --threads 2 --ids 200000
}

test_streams_rise_across_processes_under_kills() {
    passes "${members[@]}" --call stream --streams 3
    holds '.chaos | .kills >= 40 and .forks > 0'
    passes "${members[@]}" --call stream --step 20
}

test_a_private_generators_streams_begin_anew_with_each_life() {
    passes --chaos --cycles 20 --call stream --streams 1
}

test_mixed_calls_use_lanes_and_streams_at_once() {
    passes "${members[@]}" --streams 2
    planted 1 stream_for_each_process "${members[@]}" --streams 2
    contains err 'from a stream that had returned'
}

# is_caught PLANT FLAG...: by the check of streams, since no other can see it.
is_caught() {
    planted 1 "$@" --call stream --streams 2 --min-rate 0
    holds '.out_of_order > 0 and .duplicates + .errors == 0'
    holds 'all(.failures[]; contains("from a stream that had returned"))'
}

# A long tick lets both threads mint in one, however the host schedules them.
test_a_fall_between_threads_is_caught() {
    is_caught stream_for_each_thread --threads 2 --rate 1000 --seconds 0.5 --batch 2 --tick 1s \
        --epoch 2020-01-01
}

test_a_fall_between_processes_is_caught() {
    is_caught stream_for_each_process "${members[@]}"
}

run_tests
