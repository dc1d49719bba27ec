#!/usr/bin/env bash
# sleet-bench --summary, in runs too short to measure anything: on this host, and on simulated ones.
source "$SLEET_SOURCE/tests/support/script.sh"

simulated=$1
short=(--duration=0.001 --processes=2 --limit=300 --scratch=.)

# field FILTER: of the JSON in the file out.
field() {
    jq -c "$1" out
}

fits_one_screen() {
    (($(cat out err | wc -l) <= 40 && $(wc -L <out) <= 100)) || fail "too large: $(cat err out)"
}

# simulate STATUS SOCKETS CORES_EACH CPU_LIST FLAG...: CPUs are numbered as Linux does on x86-64,
# with one thread of every core first.
simulate() {
    { taskset -c 0 true && taskset -c 1 true; } 2>/dev/null || skip "it needs CPUs 0 and 1"
    HWLOC_SYNTHETIC="package:$2 numa:1 core:$3 pu:2(indexes=2*$(($2 * $3)):1*2)" SIMULATED_CPUS=$4 \
        run "$1" "$simulated" "${short[@]}" "${@:5}"
}

test_the_screen_has_every_part() {
    run 0 sleet-bench --summary "${short[@]}" --options=clock=kernel
    fits_one_screen
    for part in "$(sleet-bench --version | cut -d' ' -f2)" "Linux $(uname -r | cut -c-40)" \
        "this run used $(nproc)" sleet_next_at "Medians of 2 processes" \
        "1 CPU  on 1 NUMA node" control: "PASSED. 0 duplicates" "sleet reads clock_gettime"; do
        contains out "$part"
    done
    contains err "Measuring ......"
    equal "$(compgen -G 'sleet-bench-*' || true)" ""
}

test_a_large_host_has_a_row_for_each_doubling_and_across_nodes() {
    # ThreadSanitizer takes milliseconds to start each thread.
    [[ $SLEET_SANITIZE != *thread* ]] || skip "too slow under TSan"
    simulate 0 2 64 0-255 --json
    equal "$(field '.host | [.simulated, .cpus, .cores, .sockets, .numa_nodes, .used_cpus]')" \
        '[true,256,128,2,2,256]'
    equal "$(field '[.rates[].cpus]')" '[1,2,4,8,16,32,64,128,256]'
    equal "$(field '[.rates[-3:][] | [.cores, .numa_nodes]]')" '[[64,1],[128,2],[128,2]]'
    equal "$(field '.rate_across_nodes | [.cpus, .numa_nodes]')" '[2,2]'
    equal "$(field '[.rates[], .rate_across_nodes] | all(.checked >= 2048 * .cpus)')" true
    equal "$(field '[.calls, .gateway, .rates, .tail | .. | nulls]')" '[]'
    equal "$(field '[.passed, .duplicates, .generator.assured_per_second]')" '[true,0,8000]'
}

test_duplicates_fail_the_summary() {
    REPEAT_IDS=1 simulate 1 1 1 0 --summary
    fits_one_screen
    contains out "(simulated)"
    contains out "Duplicate IDs were minted"
    grep -q '1 CPU .* NO$' out || fail "$(cat out)"
}

# One run alone would take a day.
test_the_limit_ends_a_run_and_the_rest_is_still_printed() {
    run 1 sleet-bench --json --scratch=. --duration=86400 --limit=1
    equal "$(field '[.passed, .findings[0].check, .rates[0].per_second.sleet]')" '[false,"time",null]'
    equal "$(compgen -G 'sleet-bench-*' || true)" ""
}

test_a_failed_benchmark_is_named() {
    # A registry's record is larger than 4 KiB.
    mkdir $'caf\xe9'
    run 1 bash -c 'set -o pipefail; (trap "" XFSZ; ulimit -f 4; "$@") | cat' - \
        sleet-bench --json "${short[@]}" --scratch=$'caf\xe9' --options=$'label=caf\xe9'
    equal "$(field '[.findings[0] | .check, .level]')" '["runs","failed"]'
    field '.findings[0].text' >text
    contains text "/caf"
}

test_a_services_options_are_refused_before_they_can_lock_it_out() {
    local options
    for options in "registry=$PWD/orders" "order=strict registry = $PWD/orders" share=host machine=9; do
        run 2 sleet-bench --summary "${short[@]}" --options="$options"
        contains err "has a registry and layouts of its own"
    done
    run 2 sleet-bench --summary "${short[@]}" --registry orders
    run 2 sleet-bench --benchmark_filter=warm/next/ --options=registry=orders
    run 0 sleet next --registry orders --machine 9
}

test_wrong_usage_is_named() {
    run 2 sleet-bench --summary --benchmark_filter=warm
    contains err "the summary picks its own benchmarks"
    run 2 sleet-bench --limit=5
    contains err "need --summary"
    run 2 sleet-bench --summary --processes=16
    contains err "--processes 16: expected a whole number from 1 to 15"
    run 2 sleet-bench --summary --limit=soon
    contains err "--limit soon: expected"
    run 2 sleet-bench --json=saved.json
    contains err "--json takes no value"
}

run_tests
