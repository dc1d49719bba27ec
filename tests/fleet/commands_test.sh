#!/usr/bin/env bash
# sleet nodes, migrate and doctor on one kind of registry: `directory`, `etcd` or `postgresql`.
# shellcheck disable=SC2031 # each test sets the registry in its own subshell
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

endpoints='' port=''
if [[ $1 == etcd ]]; then
    cluster=$(mktemp -d)
    trap 'etcd_script stop "$cluster"; rm -rf "$cluster"' EXIT
    endpoints=$(etcd_script start "$cluster")
elif [[ $1 == postgresql ]]; then
    cluster=$(mktemp -d)
    trap 'database_script stop "$cluster"; rm -rf "$cluster"' EXIT
    port=$(database_script start "$cluster" postgresql)
fi

use_registry() {
    [[ -z $endpoints ]] || export SLEET_REGISTRY=etcd://$endpoints/${FUNCNAME[1]}
    [[ -n $port ]] || return 0
    database_script call "$cluster" 0 'DROP TABLE IF EXISTS sleet_registry' 2>/dev/null
    export SLEET_REGISTRY=postgresql://sleet:s3cr%40t%2F@127.0.0.1:$port/postgres
}

now_ms() {
    date +%s%3N
}

small=(--layout "time:41,machine:2,sequence:6")

test_nodes_shows_the_holder_and_then_the_mark() {
    use_registry
    run 0 sleet nodes
    contains err "no record"
    equal "$(<out)" ""

    local before
    before=$(now_ms)
    hold --datacenter 3 --machine 9 --machines 2 --label orders
    run 0 sleet nodes --json
    equal "$(jq -c '[.datacenter, .machine, .state, .pid, .host, .label]' out | paste -s)" \
        "$(printf '[3,%d,"held",%d,"%s","orders"]\n' 9 "$holder" "$HOSTNAME" 10 "$holder" "$HOSTNAME" | paste -s)"
    jq -es "all(.[]; .since_ms >= $before and .mark_ms > .since_ms)" out >/dev/null
    run 0 sleet nodes --machine 10
    equal "$(wc -l <out)" 2
    grep -qE "^ +3 +10 +held +20[-0-9T:.]+Z +20[-0-9T:.]+Z +$holder +$HOSTNAME +orders$" out
    let_go

    nodes_show '.machine == 9 and .state == "free" and .pid == null and .mark_ms > 0' >/dev/null
    run 0 sleet nodes --json --datacenter 4
    equal "$(<out)" ""
}

test_a_label_stays_text() {
    use_registry
    run 0 sleet nodes --reserve 1 --label $'caf\xc3\xa9 "\\ \e[2J\n\xc2\x9b\xff'
    run 0 sleet nodes
    contains out $'caf\xc3\xa9 "\\x5c \\x1b[2J\\x0a\\xc2\\x9b\\xff'
    run 0 sleet nodes --json
    jq -e '.label == "caf\u00e9 \"\\ \u001b[2J\n\u009b\ufffd"' out >/dev/null
}

test_auto_passes_over_reserved_ids() {
    use_registry
    run 0 sleet nodes "${small[@]}" --reserve 0-1,3 --label legacy
    contains err "reserved 3 machine IDs"
    run 0 sleet next "${small[@]}"
    equal $(($(<out) >> 6 & 3)) 2
    run 1 sleet next "${small[@]}" --machine 3
    contains err "reserved by"
    contains err legacy
    run 1 sleet next "${small[@]}" --machines 2 --open-timeout 0

    local before
    before=$(now_ms)
    run 0 sleet nodes "${small[@]}" --free 0-1
    nodes_show ".machine == 0 and .state == \"free\" and .mark_ms >= $before" "${small[@]}" >/dev/null
    run 0 sleet next "${small[@]}" --machine 0 --machines 2
}

test_a_held_id_is_neither_reserved_nor_freed() {
    use_registry
    hold --datacenter 2 --machine 5
    run 1 sleet nodes --datacenter 2 --reserve 4-6
    contains err "machine=5 is held by pid $holder"
    contains err "reserved 2 machine IDs"
    run 1 sleet nodes --datacenter 2 --free 5
    run 0 sleet nodes --json
    equal "$(jq -r .state out | paste -s -d ' ')" "reserved held reserved"
    let_go
}

test_no_command_lowers_a_mark() {
    use_registry
    hold --machine 5 --window 1h
    local mark
    mark=$(sleet nodes --json | jq .mark_ms)
    ((mark > $(now_ms) + 3000000))
    kill -KILL "$holder"
    wait "$holder" || true
    if [[ -n $endpoints ]]; then
        local lease
        for lease in $(etcd_script call "$cluster" lease/leases '{}' | jq '.leases[].ID'); do
            etcd_script call "$cluster" lease/revoke "{\"ID\":$lease}" >/dev/null
        done
    fi
    run 0 sleet nodes --reserve 5
    run 0 sleet nodes --free 5
    nodes_show ".state == \"free\" and .mark_ms == $mark" >/dev/null
    run 0 sleet doctor --json --rate 1
    equal "$(status_of machines)" warning
    run 1 sleet doctor --json --rate 1 --machine 5
    equal "$(status_of claim)" failed
    run 0 sleet doctor --json --rate 1 --machine 5 --open-timeout 2h
}

test_nodes_refuses_a_wrong_list_before_it_changes_anything() {
    use_registry
    local list
    for list in "" 32 1,32 3-2 -1 "1," 1,,2 1- 1x 99999999999999999999; do
        run 2 sleet nodes --reserve "$list"
        contains err "from 0 to 31"
    done
    run 2 sleet nodes --layout baidu --reserve 0-65536
    contains err "at most 65536"
    run 2 sleet nodes --reserve 1 --free 2
    run 2 sleet nodes --reserve 1 --datacenter auto
    run 2 sleet nodes --registry none
    run 0 sleet nodes --json
    equal "$(<out)" ""
}

test_auto_fills_one_datacenter_after_another() {
    use_registry
    local layout=(--layout "time:41,datacenter:1,machine:2,sequence:12")
    run 0 sleet nodes "${layout[@]}" --reserve 1
    run 0 sleet next "${layout[@]}" --datacenter auto --machines 3
    (($(<out) >> 14 & 1))

    run 0 sleet nodes "${layout[@]}" --reserve 0-3
    run 0 sleet doctor "${layout[@]}" --rate 1
    contains out "all 4 machine IDs of this datacenter"
    run 0 sleet doctor "${layout[@]}" --rate 1 --datacenter 1
    contains out "0 of 4 machine IDs"
}

test_migrate_plans_without_touching_the_registry() {
    use_registry
    run 0 sleet migrate --at 2040-01-01 --to-layout time:40,machine:10,sequence:13 \
        --to-epoch 2014-01-01 --json
    local at=2208988800000
    equal "$(jq -r .highest_old_id out)" $((((at - 1288834974657) << 22) - 1))
    equal "$(jq -r .lowest_new_id out)" $(((at - 1388534400000) << 23))
    equal "$(jq -c '[.cut_over, .applied]' out)" '["2040-01-01T00:00:00.000Z",false]'
    run 0 sleet next --layout discord
}

test_migrate_refuses_what_could_repeat_ids() {
    use_registry
    run 0 sleet next
    run 1 sleet migrate --at 2040-01-01 --to-epoch 2020-01-01 --apply
    contains err "IDs could repeat"
    equal "$(<out)" ""
    run 1 sleet migrate --at 2020-01-01 --to-epoch 2005-01-01 --apply
    contains err "must lie in the future"
    run 2 sleet next --epoch 2005-01-01
    run 2 sleet migrate --at 2040-01-01
    run 2 sleet migrate --to-epoch 2005-01-01
    run 2 sleet migrate --at soon --to-epoch 2005-01-01
    run 2 sleet migrate --at 2040-01-01 --to-layout nonesuch
    contains err "the new layout"

    hold --window 1h
    run 1 sleet migrate --at $(($(now_ms) + 600000)) --to-epoch 2005-01-01 --apply
    contains err "choose a later cut-over"
    let_go
}

test_migrate_stops_the_old_generator_and_admits_the_new() {
    use_registry
    local new=(--layout "time:41,machine:2,sequence:8") old at
    sleet next "${small[@]}" --machine 1 --window 2s --timeout 30s -n 1000000000000 >old.ids 2>old.err &
    old=$!
    # shellcheck disable=SC2064 # `old` is out of scope by then
    trap "kill $old" EXIT
    eventually test -s old.ids
    run 2 sleet next "${new[@]}"

    at=$(($(now_ms) + 6000))
    run 0 sleet migrate "${small[@]}" --to-layout "${new[1]}" --at "$at" --apply --json
    mv out plan
    equal "$(jq .applied plan)" true
    run 0 sleet next "${new[@]}" --machine 1 --open-timeout 30s
    local status=0 first_new last_old
    wait "$old" || status=$?
    trap - EXIT
    equal "$status" 1

    first_new=$(<out)
    last_old=$(tail -n 1 old.ids)
    ((last_old <= $(jq -r .highest_old_id plan) && first_new >= $(jq -r .lowest_new_id plan)))
    # It minted on past the mark that it had when the plan was applied.
    (((last_old >> 8) + 1288834974657 > at - 3000))
    run 1 sleet next "${small[@]}"
    contains err "moved to another layout"
}

# As docs/stress.md has it, with two runs standing in for two hosts.
test_the_fleet_test() {
    use_registry
    local host runs=()
    for host in one two; do
        sleet-stress --datacenter auto --processes 2 --threads 1 --ids 20000 --rate 20000 \
            --min-rate 0 --output "$host.ids" >"$host.log" 2>&1 &
        runs+=($!)
    done
    wait "${runs[0]}" || fail "$(<one.log)"
    wait "${runs[1]}" || fail "$(<two.log)"
    (($(cat ./*.ids | wc -l) >= 40000))
    run 0 sleet verify ./*.ids
}

# status_of CHECK
status_of() {
    jq -r ".checks[] | select(.check == \"$1\") | .status" out
}

test_doctor_passes_a_sound_registry_and_changes_nothing() {
    use_registry
    run 0 sleet doctor --json --rate 1
    equal "$(jq -r '[.checks[].check] | join(" ")' out)" \
        "time counter agreement isolation rate registry storage machines years${port:+ health}"
    equal "$(status_of registry) $(status_of rate) $(status_of years)" "ok ok ok"
    jq -e 'all(.checks[]; (.status == "ok") == (.advice == null))' out >/dev/null
    [[ ! -e registry ]]
    run 0 sleet next --layout discord
    run 1 sleet doctor --json --rate 1
    equal "$(status_of registry)" failed
}

test_doctor_tells_failures_from_warnings() {
    use_registry
    run 1 sleet doctor --rate 5000000
    grep -A1 '^failed  *rate' out | grep -qF -- "-> own more machine IDs"
    run 1 sleet doctor --layout baidu --rate 1 --json
    equal "$(status_of years) $(jq -r .status out)" "failed failed"
    run 2 sleet doctor --rate 0
    run 2 sleet doctor --machine 32

    run 0 sleet nodes "${small[@]}" --reserve 0-3
    run 0 sleet doctor "${small[@]}" --rate 1 --json
    equal "$(status_of machines)" warning
    run 1 sleet doctor "${small[@]}" --rate 1 --strict
}

test_doctor_names_what_keeps_it_from_its_machine_id() {
    use_registry
    hold --machine 9 --label orders
    run 0 sleet doctor --rate 1 --machine 8 --machines 2
    grep -qE "^warning +claim +datacenter=0 machine=9 is held by pid $holder on $HOSTNAME \(orders\)" out
    [[ -z $endpoints ]] || grep -qE '^warning +health +etcd has not been compacted.* [0-9]+ days' out
    run 0 sleet doctor --rate 1 --machine 9 --datacenter 1 --json
    equal "$(status_of claim)" ""
    run 0 sleet doctor --rate 1 --machines 23 --json
    equal "$(status_of claim)" warning
    let_go

    run 0 sleet nodes --reserve 9
    run 1 sleet doctor --rate 1 --machine 9
    contains out "machine=9 is reserved by"
}

test_doctor_warns_of_machine_ids_that_would_overlap_a_neighbours() {
    use_registry
    run 0 sleet doctor --rate 1 --machine 1 --machines 2
    grep -qE '^warning +alignment +machine=1 is no multiple of machines=2: it owns 1 to 2' out
    run 0 sleet doctor --rate 1 --machine 6 --machines 3
    lacks out alignment
}

test_doctor_fails_on_a_store_that_takes_no_claim() {
    use_registry
    run 0 sleet next
    local user=() alarm='{"action":"%s","memberID":%s,"alarm":"NOSPACE"}' member
    if [[ -n $endpoints ]]; then
        member=$(etcd_script call "$cluster" maintenance/status '{}' | jq .header.member_id)
        # shellcheck disable=SC2059 # the format is the request
        etcd_script call "$cluster" maintenance/alarm "$(printf "$alarm" ACTIVATE "$member")" >/dev/null
    else
        ((EUID != 0)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
        "${user[@]}" sleet --version >/dev/null 2>&1 || skip "no other user can run this build"
        chmod -R a+rwX .
        chmod a-w registry/machine-0-0
    fi
    local minted=0 passed=0
    "${user[@]}" sleet next --machine 0 --open-timeout 0 >/dev/null 2>&1 || minted=$?
    "${user[@]}" sleet doctor --rate 1 --machine 0 --json >out || passed=$?
    # shellcheck disable=SC2059
    [[ -z $endpoints ]] ||
        etcd_script call "$cluster" maintenance/alarm "$(printf "$alarm" DEACTIVATE "$member")" >/dev/null
    equal "$minted $passed" "1 1"
    grep -qE 'NOSPACE|machine-0-0' out
}

test_nodes_info_and_doctor_show_a_shared_machine_id() {
    use_registry
    share=$(mktemp -d /dev/shm/sleet-test-XXXXXX)
    trap 'rm -rf "$share"' EXIT
    local member=(--share "$share" --machine 9)
    run 0 sleet doctor --rate 1 "${member[@]}"
    grep -qE "^ok +share +$share is fit" out
    equal "$(sleet info --json "${member[@]}" | jq -c '[.share, .shared]')" "[\"$share\",[]]"

    hold "${member[@]}"
    nodes_show ".state == \"held\" and .share == \"$share\" and .pid == $holder" >/dev/null
    run 0 sleet nodes
    grep -qE " $holder +$HOSTNAME +-  shared in $share$" out
    run 0 sleet info "${member[@]}"
    contains out "share      $share"
    contains out "machine=9 is shared, and kept by pid $holder on $HOSTNAME"
    equal "$(sleet info --json "${member[@]}" | jq -c '.shared[] | [.machine, .keeper_pid]')" "[9,$holder]"
    run 0 sleet doctor --rate 1 "${member[@]}"
    grep -qE "^ok +share +datacenter=0 machine=9 is shared in $share, and kept by pid $holder" out
    lacks out " claim "
    run 0 sleet doctor --rate 1 --machine 9
    grep -qE "^warning +claim .* that share $share, and kept by pid $holder" out
    let_go

    run 1 sleet doctor --rate 1 --share /proc --json
    equal "$(status_of share) $(status_of registry)" "failed ok"
}

test_doctor_and_nodes_find_a_damaged_record() {
    use_registry
    run 0 sleet next --machine 4
    if [[ -n $endpoints ]]; then
        local key
        key=$(printf '/%s/@0/0000000000/0000000004/mark' "${FUNCNAME[0]}" | base64 -w 0)
        etcd_script call "$cluster" kv/put "{\"key\":\"$key\"}" >/dev/null
    elif [[ -n $port ]]; then
        database_script call "$cluster" 0 "UPDATE sleet_registry SET value = '' WHERE key = '0/0/4'"
    else
        find registry -type f -size +4k -exec truncate -s 10 {} +
    fi
    nodes_show '.machine == 4 and .state == "damaged"' >/dev/null
    run 1 sleet doctor --json --rate 1
    equal "$(status_of machines)" failed
    run 1 sleet next --machine 4
    run 1 sleet nodes --free 4
}

# Nothing ends a lease in PostgreSQL early, and tests/databases takes its rights away.
[[ -z $port ]] || unset test_no_command_lowers_a_mark test_doctor_fails_on_a_store_that_takes_no_claim
run_tests
