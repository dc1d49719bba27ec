#!/usr/bin/env bash
# The simulation's own command: a seed must mean one run, or no failure could be seen again.
source "$SLEET_SOURCE/tests/support/script.sh"

test_the_same_seeds_give_the_same_runs() {
    run 0 sleet-simulation --seed 7001 --seeds 30
    mv out first
    run 0 sleet-simulation --seed 7001 --seeds 30
    contains out "30 passed, 0 failed"
    cmp first out
}

test_other_seeds_give_other_runs() {
    run 0 sleet-simulation --seed 1
    mv out first
    run 0 sleet-simulation --seed 2
    lacks out "$(grep digest first)"
}

test_a_seed_runs_alone_as_it_does_after_others() {
    run 0 sleet-simulation --seed 41 --seeds 2 --trace
    sed -E "s/sleet-simulation-.{6}|segment-.*//g" err >both
    run 0 sleet-simulation --seed 42 --trace
    contains err "the faults stop"
    sed -E "s/sleet-simulation-.{6}|segment-.*//g" err >alone
    tail -n "$(wc -l <alone)" both | cmp - alone
}

test_tracing_changes_nothing() {
    run 0 sleet-simulation --seed 5
    mv out first
    run 0 sleet-simulation --seed 5 --trace
    cmp first out
}

test_a_duration_ends_the_run() {
    run 0 timeout 60 sleet-simulation --duration 200ms
    contains out " passed, 0 failed"
}

test_wrong_flags_are_refused() {
    run 2 sleet-simulation --seeds 0
    run 2 sleet-simulation --duration 5
    run 2 sleet-simulation 12
    contains err "Usage:"
    run 2 sleet-simulation --mutation gone
    contains err "no SLEET_MUTATED(gone)"
}

run_tests
