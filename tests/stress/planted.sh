#!/usr/bin/env bash
# sleet-stress reports each fault that is planted, and as what it is.
source "$SLEET_SOURCE/tests/stress/common.sh"

short=(--threads 1 --ids 1000 --min-rate 0)

test_duplicate_between_threads() {
    planted 1 duplicate --threads 2 --ids 100000 --min-rate 0
    holds '.duplicates == 1 and .out_of_order == 0 and .wrong_time == 0 and (.passed | not)'
    contains err 'process 0 thread 0'
    contains err 'process 0 thread 1'
}

test_duplicate_between_processes() {
    planted 1 duplicate --processes 2 --threads 1 --ids 100000 --min-rate 0
    holds '.duplicates == 1'
    contains err 'process 0 thread 0'
    contains err 'process 1 thread 0'
}

test_a_stall_is_no_fault_and_holds_the_others_up() {
    planted 0 stall --threads 2 --ids 150000 --min-rate 0 --backlog 100
    holds '.held_ms > 0 and ([.per_thread[].pause_ms] | max) >= 300'
}

test_duplicate_that_a_stalled_thread_reports_late() {
    planted 1 stalled_duplicate --threads 2 --ids 150000 --min-rate 0 --backlog 100
    holds '.duplicates == 1 and .unchecked == 0 and .wrong_time == 0'
}

test_reordering() {
    planted 1 reorder "${short[@]}" --tolerance 60000
    holds '.out_of_order == 1 and .duplicates == 0'
    contains err 'out of order: process 0 thread 0 got'
}

test_wrong_machine_or_datacenter() {
    planted 1 machine "${short[@]}" --datacenter 3 --machine 9
    holds '.wrong_machine == 1'
    contains err 'of datacenter 3 machine 8, from the generator of datacenter 3 machine 9'
    planted 1 datacenter "${short[@]}"
    holds '.wrong_machine == 1'
}

test_wrong_time_either_way_is_also_unchecked() {
    planted 1 early "${short[@]}"
    holds '.wrong_time == 1 and .unchecked == 1'
    contains err 'ms before the call'
    planted 1 late "${short[@]}"
    holds '.wrong_time == 1 and .unchecked == 1'
    contains err 'ms after the call'
}

test_time_that_stands_still() {
    planted 1 frozen --threads 1 --ids 300 --min-rate 0 --layout time:41,machine:2,sequence:20
    holds '.wrong_time > 0 and .duplicates == 0 and .out_of_order == 0'
}

test_slow_thread() {
    planted 1 slow --threads 1 --ids 100
    holds '.min_thread_rate <= 1000 and .min_rate > 1000 and (.failures | length) == 1'
    contains err 'too slow: 1 of 1 threads'
    planted 1 slow --threads 2 --ids 100000 --min-rate 2000
    holds '.min_thread_rate <= 1000 and .min_thread_rate == ([.per_thread[].rate] | min)'
    planted 0 slow --threads 1 --ids 100 --min-rate 1
}

# One call takes 300 ms. Timed call by call, p50 would not show it.
test_a_stall_counts_against_every_call_that_it_delays() {
    planted 0 hiccup --threads 1 --seconds 0.3 --rate 10000 --min-rate 0
    holds '.latency_ns.p50 >= 150e6 and .latency_ns.max >= 300e6'
    holds '.per_thread[0].latency_ns == .latency_ns'
}

test_a_late_thread_breaks_the_latency_limit() {
    local load=(--threads 1 --seconds 0.3 --rate 10000 --min-rate 0)
    planted 1 hiccup "${load[@]}" --max-p99 0.1s
    holds '.max_p99_ns == 1e8 and .max_thread_p99_ns == .latency_ns.p99 and (.failures | length) == 1'
    contains err 'too late: 1 of 1 threads had a p99 above 100000000 ns'
    planted 0 hiccup "${load[@]}" --max-p99 60000ms
}

test_the_control_tells_the_hosts_delays_from_the_generators() {
    planted 1 slow --threads 1 --seconds 0.1 --rate 1000000 --min-rate 0 --max-p99 60s
    contains err 'A control that mints nothing met the limit'
    # No host reads its clock in a nanosecond.
    run 1 sleet-stress --json --threads 1 --seconds 0.1 --rate 10000 --min-rate 0 --max-p99 1ns
    holds '.control_p99_ns > 1'
    contains err "the host's own jitter"
}

# Each call that is made takes under the limit, but most are never made.
test_missed_calls_break_the_latency_limit() {
    planted 1 slow --threads 1 --seconds 0.1 --rate 1000000 --min-rate 0 --max-p99 60s
    contains err 'missed over 1% of their calls'
}

test_failed_call() {
    planted 1 failure "${short[@]}"
    holds '.errors == 1 and .duplicates == 0'
}

test_a_killed_worker_fails_the_run_and_loses_no_id() {
    planted 1 crash "${short[@]}"
    holds '.ids == 99'
    contains err 'process 0 died of signal 9'
}

test_hang() {
    planted 1 hang "${short[@]}" --patience 1
    contains err 'no ID came for 1 s'
}

test_child_that_can_use_its_parents_generator() {
    planted 1 unaware_of_fork --chaos --cycles 40 --step 0
    contains err 'did not get SLEET_EFORKED'
}

run_tests
