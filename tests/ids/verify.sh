#!/usr/bin/env bash
# sleet verify.
source "$SLEET_SOURCE/tests/support/script.sh"

old=890399407000784896
new=1785223470585921538

test_distinct_ids_pass() {
    printf '%s\n' $new $old $((old + 1)) >ids
    run 0 sleet verify ids
    equal "$(<out)$(<err)" "\
datacenter  machine           ids  duplicates  first                     last
         0        1             2           0  2017-07-27T02:32:16.107Z  2017-07-27T02:32:16.107Z
        27       12             1           0  2024-04-30T08:23:37.892Z  2024-04-30T08:23:37.892Z

3 IDs in 1 file, 0 duplicates"
}

test_duplicates_are_named_across_files_of_any_kind() {
    needs_yajl
    printf '%s\n' $new $old >list
    : >empty
    printf 'user;id\r\n\r\nann;%s\r\n' $old | iconv -t UTF-16 >table.csv
    run 1 sleet verify list empty table.csv - <<<"{\"id\":\"$old\"}"
    equal "$(grep ^duplicate out)" \
        "duplicate $old (2017-07-27T02:32:16.107Z, datacenter 0, machine 1): list:2, table.csv:3, stdin:1"
    contains out "4 IDs in 4 files, 2 duplicates"
    contains err "empty holds no IDs"
}

test_json_keeps_file_names_as_text() {
    local name=$'a "b"\\\n.txt'
    printf '%s\n' $old $((old + (1 << 22))) $old >"$name"
    run 1 sleet verify --json "$name"
    equal "$(jq -r '.repeated[0].places[1].file' out)" "$name"
    equal "$(jq -c '.repeated[] | [.id, .machine, .count, .places[].line]' out)" "[\"$old\",1,2,1,3]"
    equal "$(jq -c '[.files, .ids, .duplicates], .machines[]' out)" '[1,3,1]
{"ids":3,"duplicates":1,"first":"2017-07-27T02:32:16.107Z","last":"2017-07-27T02:32:16.108Z","datacenter":0,"machine":1}'
    run 0 sleet verify --json </dev/null
    equal "$(jq -c . out)" '{"repeated":[],"machines":[],"files":1,"ids":0,"duplicates":0}'
}

test_a_field_name_cannot_replace_a_count() {
    run 0 sleet verify --json --layout time:41,ids:10,sequence:12 <<<$((7 << 12))
    equal "$(jq -c '.machines[] | [.ids, .machine]' out)" "[1,7]"
}

test_spilling_agrees_with_sort_and_uniq() {
    { seq -f '1785223470%09.0f' 0 3 400000 && seq -f '1785223470%09.0f' 400000 -1001 0; } |
        shuf --random-source=<(yes) >ids
    mkdir scratch
    run 1 sleet verify --memory 1 --temporary-directory scratch ids
    equal "$(awk '/^duplicate/ { print $2 }' out)" "$(LC_ALL=C sort ids | uniq -d)"
    equal "$(ls -A scratch)" ""
    mv out spilled
    run 1 sleet verify ids
    cmp out spilled
}

test_one_id_repeated_needs_no_more_memory() {
    local copies=200000
    # The sanitizers reserve terabytes. Without them, the limit is half of what the copies take.
    [[ $SLEET_SANITIZE ]] || copies=4000000
    head -n $copies <(yes $old) >ids
    [[ $SLEET_SANITIZE ]] || ulimit -d 32000
    TMPDIR=. run 1 sleet verify --memory 2 ids
    contains out "ids:9, ids:10 and $((copies - 10)) more"
    contains out "$copies IDs in 1 file, $((copies - 1)) duplicates"
}

test_all_lists_every_place() {
    run 1 sleet verify --all <(head -n 12 <(yes 5))
    contains out ":12"
    lacks out more
}

test_a_disk_that_fills_gives_no_verdict() {
    seq 140000 >ids
    mkdir scratch
    # The first spill fails, then the last.
    for kilobytes in 500 2100; do
        run 1 bash -c "ulimit -f $kilobytes; sleet verify --json --memory 1 -T scratch ids"
        contains err "cannot write a temporary file in scratch"
        equal "$(<out)$(ls -A scratch)" ""
    done
    TMPDIR=missing run 1 sleet verify --memory 1 ids
    contains err "cannot create a temporary file in missing"
}

test_an_unreadable_line_or_file_gives_no_verdict() {
    printf '%s\n' $old 12abc >ids
    for case in "ids:ids: line 2: '12abc'" "missing:cannot open missing" ".:Is a directory"; do
        run 1 sleet verify "${case%%:*}"
        contains err "${case#*:}"
        equal "$(<out)" ""
    done
}

test_a_closed_pipe_does_not_hide_duplicates() {
    seq 20000 >ids
    run 1 bash -o pipefail -c 'sleet verify ids ids | head -n 1'
    run 1 bash -c 'sleet verify ids >/dev/full'
}

test_machines_past_the_table_are_summed_up_together() {
    { seq 0 2 140000 && echo 140000; } >ids
    run 1 sleet verify --json --layout time:41,machine:21,sequence:1 ids
    equal "$(jq -c '[(.machines | length), .other_machines.ids, .ids, .duplicates]' out)" \
        "[65536,4466,70002,1]"
}

test_a_long_run_shows_progress() {
    [[ -z $SLEET_SANITIZE ]] || skip "ten million lines take a minute under a sanitizer"
    run 1 sleet verify < <(head -n 10000000 <(yes 5))
    contains err "read 10 million IDs"
    contains err "compared 10 of 10 million IDs"
}

run_tests
