#!/usr/bin/env bash
# What sleet nodes, doctor and info say of records that cannot be used, of the host, and of streams.
source "$SLEET_SOURCE/tests/support/script.sh"

finding_of() {
    jq -r ".checks[] | select(.check == \"$1\") | [.status, .finding, .advice] | join(\" \")" out >finding
}

test_a_record_of_another_user_is_unreadable_and_not_damaged() {
    local user=()
    ((EUID != 0)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${user[@]}" sleet --version >/dev/null 2>&1 || skip "no other user can run this build"
    sleet next -q --machine 4 --machines 2 >ids
    chmod -R a+rwX .
    chmod 0 registry/machine-0-5

    run 0 "${user[@]}" sleet nodes --json
    equal "$(jq -c '[.machine, .state, .mark != null]' out | paste -s -d ' ')" \
        '[4,"free",true] [5,"unreadable",false]'
    run 0 "${user[@]}" sleet nodes
    grep -qE '^ +0 +5 +unreadable +-$' out
    contains err "may be in use"
    run 0 "${user[@]}" sleet doctor --rate 1 --json
    finding_of access
    contains finding "warning records that are unreadable for this user: 1"
    run 1 "${user[@]}" sleet doctor --rate 1 --machine 5 --json
    finding_of claim
    contains finding "failed the record of datacenter=0 machine=5 is unreadable"
    equal "$(grep -ciE 'damage|delet[ei][^.]*record|clear' out || true)" 0
}

test_a_mark_far_ahead_is_shown_with_the_way_out() {
    sleet next -q --machine 4 >ids
    sleet nodes --reserve 7
    run 0 sleet nodes
    equal "$(<err)" ""
    "$SLEET_BUILD/bin/test_raise_mark" 5 "$(date -d '+30 years' +%s000)"

    run 0 sleet nodes --json
    equal "$(jq -c 'select(.ahead) | .machine' out)" 5
    local date way_out="use another machine ID or machine=auto, or wait until that date"
    date=$(jq -r 'select(.ahead) | .mark' out)
    run 0 sleet nodes
    contains out "$date  mark 30 years ahead"
    contains err "machine 5 has its mark at $date"
    contains err "$way_out"
    run 1 sleet doctor --rate 1 --machine 5 --json
    for check in machines claim; do
        finding_of $check
        contains finding "$date"
        contains finding "$way_out"
    done
    run 0 sleet next
}

test_doctor_names_the_host_and_judges_the_clocks_error() {
    run 0 sleet doctor --rate 1 --json
    equal "$(jq -r '"\(.host) sleet \(.version)"' out)" "$(uname -n) $(sleet --version)"
    jq -e 'has("clock_max_error_us")' out >/dev/null
    # No clock is known to be this good.
    run 1 sleet doctor --rate 1 --json --strict --max-clock-error 1ns
    equal "$(jq '.checks[] | select(.check == "time") | .status == "ok"' out)" false
    for limit in 100 0us -1ms 2h fast; do
        run 2 sleet doctor --max-clock-error $limit
        contains err "with ns, us, ms or s"
    done
}

test_info_and_doctor_count_the_streams() {
    export HWLOC_SYNTHETIC="core:2 pu:1"
    run 0 sleet info --streams 4
    equal "$(tail -n 3 out | awk '{ print $1, $NF }' | xargs)" "1 64-127 streams 128-383 spares 384-4095"
    contains out "64,000 IDs/s assured per CPU and per stream"
    equal "$(sleet info --json --streams 4 | jq .streams) $(sleet info --json | jq .streams)" "4 1"
    HWLOC_SYNTHETIC="core:40 pu:1" run 0 sleet info --streams 4
    grep -qE '^ +streams +[0-9]+-[0-9]+ +any$' out
    grep -qE '^ +spares +[0-9]+-4095 +any$' out
    unset HWLOC_SYNTHETIC

    run 1 sleet doctor --json --streams 1024
    finding_of rate
    contains finding "assured to each CPU and stream"
    contains finding "fewer \`cpus\` or \`streams\`"
    finding_of streams
    contains finding "ok each stream has its own share of the IDs (1024 of them)"
    run 0 sleet doctor --json --rate 1 --streams 4 --order strict
    finding_of streams
    contains finding "warning streams=4 has no effect"
    run 1 sleet doctor --layout mastodon --rate 900000000
    lacks out "more machine IDs"
}

run_tests
