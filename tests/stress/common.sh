# shellcheck shell=bash
# What the scripts of this folder share.
source "$SLEET_SOURCE/tests/support/script.sh"

segments=$(mktemp -d /dev/shm/sleet-test-XXXXXX)
trap 'rm -rf "$segments"' EXIT

# holds CONDITION: a jq condition on the report in the file out.
holds() {
    [[ $(jq "$1" out) == true ]] || fail "not so: $1: $(head -c 2000 out) $(head -c 2000 err)"
}

# passes FLAG...: a run with no fault. How fast it goes depends on the machine's other work.
passes() {
    run 0 sleet-stress --json --min-rate 0 --timeout 60s "$@"
    holds '.passed and .ids > 0 and .failures == [] and .ids == ([.per_thread[].ids] | add)'
    holds '.duplicates + .out_of_order + .wrong_machine + .wrong_time + .unchecked + .errors == 0'
}

# planted STATUS PLANT FLAG...: a run with one of the faults of planted.c.
planted() {
    PLANT=$2 run "$1" planted_stress --json --timeout 60s "${@:3}"
}
