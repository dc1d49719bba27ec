#!/usr/bin/env bash
# sleet next and sleet info, as a user meets them.
source "$SLEET_SOURCE/tests/support/script.sh"

test_next_prints_sorted_ids_with_the_fields() {
    run 0 sleet next -n 5 --datacenter 3 --machine=9
    sort -ncu out
    equal "$(wc -l <out) $(wc -c <err)" "5 0"
    while read -r id; do
        equal "$((id >> 17 & 31)) $((id >> 12 & 31))" "3 9"
    done <out
    run 0 sleet next --order strict
    equal "$(($(<out) & 4095))" 0
}

test_next_says_once_where_default_ids_are_unique() {
    run 0 sleet next -n3
    equal "$(wc -l <err)" 1
    contains err "$SLEET_REGISTRY"
    run 0 sleet next --quiet
    equal "$(<err)" ""
}

test_runs_at_once_and_in_turn_never_overlap() {
    for index in 1 2 3; do
        sleet next -qn 100000 >"at-once.$index" &
    done
    wait
    for _ in 1 2 3; do sleet next -qn 1000 --machine 0; done >in-turn
    sort -ncu in-turn
    equal "$(sort -u at-once.* in-turn | wc -l)" 303000
}

test_a_closed_pipe_ends_quietly_and_lowers_the_mark() {
    sleet next -n 50000000 --machine 1 --window 1h 2>err | head -1 >out
    equal "$(wc -l <out) $(<err)" "1 "
    run 0 sleet next --machine 1
}

test_a_signal_ends_it_with_whole_lines_and_lowers_the_mark() {
    sleet next -n 9000000000 --machine 1 --window 1h >ids &
    eventually test -s ids
    kill -TERM $!
    run 143 wait $!
    equal "$(($(wc -c <ids) % 20))" 0
    run 0 sleet next --machine 1
}

test_a_full_disk_is_an_error() {
    for command in "next" "next -n 100000" "info" "--help"; do
        run 1 bash -c "sleet $command >/dev/full"
        equal "$(grep -c "No space left" err)" 1
    done
}

test_forms() {
    run 0 sleet next -n 300 --format base32
    equal "$(grep -cE '^[0-9A-Z]{13}$' out)" 300
    LC_ALL=C sort -cu out
    run 2 sleet next --format roman
    contains err "base62"
}

test_wrong_usage_is_status_2() {
    run 2 sleet
    run 2 sleet mint
    run 2 sleet next 5
    run 2 sleet next -n
    run 2 sleet next -n 1e3
    run 2 sleet next -n -1
    run 2 sleet next --mach 1
    contains err "unknown flag --mach"
    run 2 sleet info --json=yes
    run 2 sleet next --machine 32
    contains err "0 to 31"
    run 2 sleet next --label "$(printf '%020000d' 0)"
    contains err "too long"
    equal "$(<out)" ""
}

test_flags_are_read_as_other_commands_read_them() {
    run 0 sleet next -qn2 --max_skew 1s --max-skew=2s --label --version --
    equal "$(wc -l <out) $(<err)" "2 "
    run 0 sleet convert 15 --to base32 16 --to hex -- 17
    equal "$(cut -c 15- out | paste -s -d ' ')" "0f 10 11"
    run 2 sleet next --qui
    contains err "unknown flag --qui;"
    run 2 sleet next --coun
    contains err "unknown flag --coun;"
    run 2 sleet next -q5
    contains err "unknown flag -5;"
    run 2 sleet next -qn
    contains err "-qn needs a value"
    run 2 sleet next -5
    contains err "unexpected argument '-5'"
}

test_work_that_cannot_be_done_is_status_1() {
    run 1 sleet next --layout baidu
    contains err "2024-11-20"
    touch file
    run 1 sleet next --registry file/below
    contains err "Not a directory"
}

test_a_flags_value_stays_text() {
    local odd="it's \\ \"odd\" machine=3"
    run 0 sleet next --machine 1 --registry "$odd"
    [[ -f $odd/machine-0-1 ]] || fail "no record in $odd"
    run 0 sleet info --json --registry "$odd"$'\n\xff'
    equal "$(jq -r .registry out)" "$PWD/$odd"$'\n\xef\xbf\xbd'
}

test_help_and_version() {
    run 0 sleet --help
    contains out "next"
    run 0 sleet next --help
    contains out "--max-skew"
    run 0 sleet info --version
    equal "$(<out)" "$(sleet --version)"
    grep -qE '^sleet [0-9]+\.[0-9]+\.[0-9]+$' out
}

test_info_draws_the_layout_and_the_lanes() {
    HWLOC_SYNTHETIC="package:2 numa:1 core:96 pu:2" run 0 sleet info --lanes
    contains out "| 5: datacenter | 5: machine | 12: sequence |"
    contains out "2080-07-10T17:30:30.209Z"
    contains out "8,000 IDs/s assured"
    grep -qE '^ +383 +383 +191 +1 +3064-3071$' out
    [[ ! -e $SLEET_REGISTRY ]] || fail "info made a registry"
}

test_info_sums_up_many_lanes_by_node() {
    export HWLOC_SYNTHETIC="package:2 numa:1 core:96 pu:2(indexes=2*192:1*2)"
    run 0 sleet info
    (($(wc -l <out) < 30)) || fail "$(wc -l <out) lines"
    grep -qE '^ +0-191 +0 +96 +0-1535 +0-95,192-287$' out
    grep -qE '^ *192-383 +1 +96 +1536-3071 +96-191,288-383$' out
    grep -qE '^ *streams +3072-3079 +any$' out
    grep -qE '^ *spares +3080-4095 +any$' out
    equal "$(sleet info --json | jq '.lane_map | length')" 384
    export HWLOC_SYNTHETIC="core:32 pu:1"
    equal "$(sleet info)" "$(sleet info --lanes)"
}

test_info_json() {
    HWLOC_SYNTHETIC="core:64 pu:1" run 0 sleet info --json --clock kernel
    equal "$(jq -c '[.clock, .commit, .lanes, .block, .thread_per_second]' out)" \
        '["kernel","cas",64,16,3072000]'
}

test_a_manual_clock_gets_neither_auto_nor_a_registry() {
    SLEET_REGISTRY='' run 0 sleet info --json --clock manual
    equal "$(jq -c '[.clock, .registry]' out)" '["manual","none"]'
}

test_the_time_zone_changes_nothing() {
    local options=(--epoch 2020-06-01T00:00:00 --machine 1 --registry none)
    equal "$(TZ=XXX-14 sleet info "${options[@]}")" "$(TZ=YYY+11 sleet info "${options[@]}")"
    for zone in XXX-14 YYY+11 XXX-14; do TZ=$zone sleet next "${options[@]}"; done | sort -ncu
}

run_tests
