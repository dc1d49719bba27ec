#!/usr/bin/env bash
# sleet-stress --chaos.
source "$SLEET_SOURCE/tests/stress/common.sh"

test_every_fault_happens_and_no_id_repeats() {
    mkdir scratch
    TMPDIR=$PWD/scratch passes --chaos --cycles 80 --seed 7
    holds '.seed == 7 and .chaos.cycles >= 80 and ([.chaos[]] | min) > 0'
    holds '.chaos.takeovers >= 78 and .chaos.lives > .chaos.kills'

    holds ".registry | contains(\"/scratch/\")"
    equal "$(ls scratch)" ""
    [[ ! -e registry ]] || fail "chaos touched the user's registry"
}

# One process at a time, so each duplicate comes from a restart with the clock behind.
test_duplicates_appear_without_a_registry() {
    local lives=(--chaos --processes 1 --machine 1 --cycles 25 --seed 1 --step 500)
    run 1 sleet-stress --json "${lives[@]}" --registry none --tick 100ms --epoch 2020-01-01
    holds '.duplicates > 0 and .wrong_time == 0 and .out_of_order == 0'
    contains err '(life '
}

test_the_file_has_the_ids_of_all_lives() {
    passes --chaos --cycles 10 --rate 20000 --machines 2 --registry "$PWD/named" --output ids
    holds ".ids == $(sort -u ids | grep -cE '^[0-9]{19}$') and .ids == $(wc -l <ids)"
    [[ -d named ]] || fail "the registry that was named was not used"
}

run_tests
