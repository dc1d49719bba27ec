#!/usr/bin/env bash
# sleet-stress with a sound generator: every kind of load, its files, its signals and its usage.
source "$SLEET_SOURCE/tests/stress/common.sh"

test_default_flags() {
    run 0 sleet-stress --seconds 0.5
    contains out 'passed: '
    contains out 'process thread  cpu'
    equal "$(cat err)" ""
}

test_progress_shows_on_a_terminal() {
    run 0 script -qec 'sleet-stress --seconds 0.4 --rate 1000 --min-rate 0' /dev/null </dev/null
    contains out ' a second  0 faults'
}

test_loads() {
    passes --ids 100000 --processes 3 --threads 2
    holds '[.per_thread[] | [.process, .thread]] == [[0,0],[0,1],[1,0],[1,1],[2,0],[2,1]]'
    holds 'all(.per_thread[]; .cpu != null)'
    passes --ids 100000 --threads 16 --placement unpinned --call mixed --clock kernel
    holds '.clock == "kernel" and all(.per_thread[]; .cpu == null)'
    passes --ids 300000 --threads 3 --placement migrating
    holds '.migrations > 0'
    passes --ids 100000 --batch 5000 --threads 1
    holds '.call == "batch" and .ids % 5000 == 0'
    for call in at after library; do
        passes --ids 100000 --call $call
    done
    passes --ids 100000 --order strict --threads 2
    passes --ids 100000 --keeper manual --call try --window 20ms
}

test_layouts() {
    passes --ids 100000 --datacenter 3 --machine 9 --machines 4 --call mixed
    passes --ids 100000 --layout time:41,machine:2,sequence:20 --registry wide
    passes --ids 100000 --layout mastodon --registry mastodon
    passes --ids 3000 --layout sonyflake --machines 2 --registry sonyflake
    passes --ids 1000 --layout time:41,sequence:5 --call try --threads 1 --registry narrow
    holds '.refusals > 0'
}

test_the_default_minimum_is_one_that_the_generator_can_meet() {
    local report=(sleet-stress --json --ids 100 --threads 1)
    "${report[@]}" --order strict >out || true
    holds '.min_rate == 10000'
    "${report[@]}" --rate 400 >out || true
    holds '.min_rate == 300'
    "${report[@]}" --layout time:41,sequence:3 --registry narrow >out || true
    holds '.min_rate > 0 and .min_rate < 8000'
    # Two threads on one CPU may each leave as many IDs unused as they use.
    local alone cpu
    cpu=$(jq '.per_thread[0].cpu' out)
    report+=(--cpus "$cpu" --layout "time:41,sequence:3" --registry narrow)
    alone=$("${report[@]}" | jq .min_rate || true)
    "${report[@]}" --threads 2 >out || true
    holds "$alone - 4 * .min_rate | fabs < 8"
}

test_schedule_and_histogram() {
    passes --threads 2 --seconds 0.2 --rate 1000 --histogram latency.hgrm
    holds '.ids + .missed_calls >= 400 and .ids <= 400 and .timer_cost_ns > 0'
    holds '.latency_ns | [.p50, .p90, .p99, .p99_9, .p99_99, .max] | . == sort and .[0] > 0'
    holds '.latency_ns.max == ([.per_thread[].latency_ns.max] | max)'
    holds ".ids == $(awk '$2 == "1.000000000000" { print $3 }' latency.hgrm)"
}

test_output_has_every_id_once() {
    passes --ids 50000 --processes 2 --rate 200000 --output ids
    holds ".ids == $(sort -u ids | wc -l) and .ids == $(wc -l <ids)"
    run 0 sleet verify ids
    passes --ids 1000 --threads 1 --layout sonyflake --machine 5 --registry sonyflake --output ids
    holds ".ids == $(wc -l <ids)"
    sort -c -n -u ids
    equal $(($(tail -1 ids) & 0xffff)) 5
}

test_twins_without_a_registry_are_caught() {
    run 1 sleet-stress --json --processes 2 --threads 1 --machine 1 --registry none --order strict \
        --tick 250ms --epoch 2020-01-01 --ids 20000 --min-rate 0 --call try --output ids
    holds ".duplicates > 0 and .duplicates == .ids - $(sort -u ids | wc -l)"
}

test_a_path_stays_text_in_json() {
    passes --ids 1000 --registry "$PWD/a \"b\\c'"
    equal "$(jq -r .registry out)" "$PWD/a \"b\\c'"
}

test_json_names_the_host_and_the_version() {
    passes --ids 1000
    equal "$(jq -r '.host + " sleet " + .version' out)" "$(uname -n) $(sleet --version)"
}

# Leaves the process IDs in $supervisor and $worker, once IDs flow.
start_long_run() {
    sleet-stress --json --seconds 100 --threads 1 --rate 100000 --min-rate 0 --timeout 60s \
        --output ids "$@" >out 2>err &
    supervisor=$!
    eventually test -s ids
    worker=$(grep -ls "^PPid:.$supervisor\$" /proc/[0-9]*/status | cut -d/ -f3 || true)
}

has_grown_past() {
    (($(stat -c %s ids) > $1))
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

test_a_stopped_worker_is_no_fault() {
    start_long_run --patience 3 --until-signal
    kill -STOP "$worker"
    sleep 3.5
    kill -CONT "$worker"
    eventually has_grown_past $(($(stat -c %s ids) + 200000))
    kill -TERM "$supervisor"
    wait "$supervisor" || fail "$(cat err)"
    holds '.passed and .latency_ns.max >= 3e9'
}

test_an_interrupted_run_reports_and_fails() {
    local status=0
    start_long_run
    kill -TERM "$supervisor"
    wait "$supervisor" || status=$?
    equal "$status" 1
    holds '.failures == ["interrupted before the end"] and .ids > 0'
}

test_workers_die_with_the_supervisor() {
    start_long_run
    kill -KILL "$supervisor"
    wait "$supervisor" 2>/dev/null || true
    eventually is_gone "${worker:?}"
}

test_work_that_cannot_be_done() {
    run 1 sleet-stress --processes 2 --machine 4
    equal "$(cat out)" ""
    contains err 'held'
    run 1 sleet-stress --seconds 100 --output /dev/full
    contains err 'cannot write /dev/full: No space left on device'
    run 1 sleet-stress --seconds 100 --output missing/ids
    contains err 'cannot write missing/ids'
    run 1 sleet-stress --ids 10 --rate 1000 --min-rate 0 --histogram /dev/full
    contains err 'cannot write /dev/full'
}

refuses() {
    run 2 sleet-stress "${@:2}"
    contains err "$1"
}

test_wrong_usage() {
    refuses 'from 1 to 8192' --threads 0
    refuses '8192 threads in all' --threads 8192 --processes 2
    refuses 'from 0.001' --seconds nan
    refuses 'from 0.001' --seconds 5x
    refuses 'pinned, unpinned or migrating' --placement loose
    refuses '--cycles needs --chaos' --cycles 3
    refuses '--histogram needs --rate' --histogram file
    refuses '--kills needs --chaos' --kills 3 --share host --no-chaos
    refuses 'not both' --chaos --no-chaos
    refuses '--max-p99 needs --rate' --max-p99 1us
    refuses 'with ns, us, ms or s' --rate 1 --max-p99 500
    refuses 'with ns, us, ms or s' --rate 1 --max-p99 0.1ns
    refuses 'real time' --clock manual
    refuses '--batch needs' --batch 3 --call next
    refuses 'machine=32' --machine 32
}

# The guest's script steps the clock. Past its guard, its first command exists only in the guest.
test_the_guest_script_refuses_to_run_here() {
    run 1 sh "$SLEET_SOURCE/scripts/vm-guest.sh"
    contains err 'only inside'
}

run_tests
