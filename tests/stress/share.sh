#!/usr/bin/env bash
# sleet-stress --share.
source "$SLEET_SOURCE/tests/stress/common.sh"

# The windows are short, so the registries are kept off a disk that other work may slow.
export TMPDIR=$segments

test_members_outlive_each_other_and_their_keepers() {
    local share
    share=$(mktemp -dp "$segments")
    # A sanitizer makes each process many times larger.
    passes --share "$share" --kills 150 --seed 3 ${SLEET_SANITIZE:+--processes 16}
    [[ $SLEET_SANITIZE ]] || holds '.processes == 256'
    holds 'all(.per_thread[]; .ids > 0) and .chaos.kills >= 150 and .chaos.refused_opens == 0'
    holds '.chaos | .forks > 0 and .stops > 0 and .restarts > 0 and .lives > .forks + 16'
    holds '.share | .machine_ids == 1 and .keeper_kills > 0 and .keeper_takeovers > 0'
    holds '.share.struck_flat_out > 0'
    equal "$(ls -A "$share")" ""
}

test_a_sole_member_restarts_onto_its_segment_whatever_its_clock() {
    passes --share "$segments" --processes 1 --threads 2 --kills 10 --step 50 --seed 3
    holds '.share.machine_ids == 1'
}

test_another_program_mints_beside_the_members() {
    local options=(--share "$segments" --registry "$PWD/named" --machine 9 --window 20ms --timeout 60s)
    sleet-stress "${options[@]}" --processes 4 --until-signal --output stress.ids >report 2>&1 &
    # shellcheck disable=SC2064 # the job is this one
    trap "kill $!" EXIT
    eventually test -s stress.ids
    for _ in 1 2 3 4 5; do sleet next "${options[@]}" -n 20000; done >next.ids
    trap - EXIT
    kill -TERM $!
    wait $! || fail "$(<report)"
    contains report 'kills of the keeper'
    run 0 sleet verify stress.ids next.ids
}

test_members_can_be_measured_with_no_faults() {
    passes --share "$segments" --no-chaos --processes 3 --threads 1 --machine 9 --ids 100000
    holds '.chaos == null and .placement == "pinned" and .latency_ns == null'
}

# Each is cut short, given a share directory of this test's, and excused from its speed.
# shellcheck disable=SC2016 # the backquotes are Markdown's
test_the_commands_of_the_manual() {
    local line more count=0
    while read -r line; do
        more=
        [[ $line != sleet-stress* ]] || more="--seconds 0.3 --min-rate 0 --timeout 60s"
        [[ $line != *--max-p99* ]] || more+=" --max-p99 60s"
        [[ $line != *--share* ]] || more+=" --share $segments --processes 4"
        run 0 eval "$line $more"
        count=$((count + 1))
    done < <(sed -n '/^```sh/,/^```$/{/^```/d;s/ #.*//;p}' "$SLEET_SOURCE/docs/stress.md")
    ((count > 0))
}

few=(--share "$segments" --processes 4 --call next --rate 2000 --kills 25 --seed 1)

test_a_duplicate_between_members_is_caught() {
    planted 1 echo "${few[@]}" --tolerance 60000
    holds '.duplicates > 0 and .out_of_order + .wrong_time + .errors == 0'
}

test_a_members_failed_call_is_no_refusal() {
    planted 1 lapsing "${few[@]}"
    holds '.errors > 0 and .refusals + .duplicates == 0'
}

test_a_child_that_does_not_go_on_above_its_parent_is_caught() {
    [[ $SLEET_SANITIZE != *thread* ]] || skip "under ThreadSanitizer, children do not mint"
    planted 1 replay_after_fork "${few[@]}"
    contains err "did not get an ID above the forking thread's last"
    planted 1 run_survives_fork "${few[@]}"
    contains err "and of their own"
}

run_tests
