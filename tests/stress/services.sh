#!/usr/bin/env bash
# sleet-stress, given a service's own options, leaves that service free to start.
source "$SLEET_SOURCE/tests/stress/common.sh"

has_a_record() {
    [[ $(find . -name 'machine-*') ]]
}

# starts_beside 'STRESS_FLAG...' OPTION...: the service starts once the run has claimed somewhere.
starts_beside() {
    local flags
    read -ra flags <<<"$1 --until-signal --processes 1 --threads 1 --rate 1000 --min-rate 0"
    TMPDIR=$PWD sleet-stress "${flags[@]}" "${@:2}" --timeout 60s >report 2>notes &
    # shellcheck disable=SC2064 # the job is this one
    trap "kill $!; wait" EXIT
    eventually has_a_record
    run 0 sleet next "${@:2}"
}

test_a_service_that_shares() {
    starts_beside '' --share "$segments" --registry "$PWD/named" --machine 9
    contains notes "the workers use the registry $PWD/named"
}

test_a_service_with_a_fixed_machine_id() {
    starts_beside '' --registry "$PWD/named" --machine 9
    contains notes 'using a scratch registry, because a service may need machine 9'
}

test_a_service_whose_registry_is_in_the_environment() {
    starts_beside '' --machine 9
}

test_a_fixed_machine_id_under_faults() {
    starts_beside --chaos --registry "$PWD/named" --machine 9
    equal "$(sleet nodes --json --registry named | jq .state)" '"free"'
}

test_a_run_with_no_registry_named_leaves_the_default_alone() {
    SLEET_REGISTRY='' passes --ids 1000
    holds '.registry | contains("/sleet-stress-")'
}

test_ids_that_are_kept_come_from_the_real_registry() {
    passes --ids 1000 --machine 9 --output ids
    equal "$(jq -r .registry out)" "$SLEET_REGISTRY"
    contains err 'no service can have that machine ID until this run ends'
}

test_it_says_first_what_it_will_kill() {
    sleet-stress --chaos --processes 3 --kills 1 --timeout 60s >all 2>&1
    head -n 1 all >first
    contains first 'kill, stop and restart its own worker processes, 3 at a time'
}

run_tests
