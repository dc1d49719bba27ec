#!/usr/bin/env bash
# sleet backfill.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

# The time and sequence of each ID in the file out.
decoded() {
    sleet decode --csv <out | awk -F, 'NR > 1 { print $2 "/" $NF }' | xargs
}

mark_of() {
    sleet nodes --json --machine "$1" | jq -r .mark
}

# refused MESSAGE FLAG...: nothing is printed, and the machine ID is as good as before.
refused() {
    run 1 sleet backfill --machine 9 "${@:2}"
    contains err "$1"
    equal "$(<out)$(mark_of 9)" ""
}

test_ids_rise_with_time_and_keep_the_inputs_order() {
    printf '%s\n' 2021-03-05 2021-03-04T00:00:00.0007Z 2021-03-04 >one
    TZ=NPT-5:45 run 0 sleet backfill --datacenter 2 --machine 9 one - <<<$'2021-03-05\n2021-03-04T00:00:00.000001Z\n'
    equal "$(decoded)" "2021-03-05T00:00:00.000Z/0 2021-03-04T00:00:00.000Z/2 \
2021-03-04T00:00:00.000Z/0 2021-03-05T00:00:00.000Z/1 2021-03-04T00:00:00.000Z/1"
    equal "$(head -1 out)$(<err)" "$(sleet compose 2021-03-05 --datacenter 2 --machine 9)"
}

test_shuffled_times_agree_with_a_stable_sort() {
    awk 'BEGIN { srand(1); for (i = 0; i < 20000; i++) printf "16%05d000000\n", rand() * 5000 }' >rows
    run 0 sleet backfill --machine 9 rows
    paste rows out | sort --stable -k1,1n | cut -f2 | sort --check --numeric-sort --unique
    equal "$(sleet decode --csv <out | tail -n +2 | cut -d, -f3 | cksum)" "$(cksum <rows)"
}

test_equal_times_spill_into_the_next_ticks() {
    { echo 2021-03-04T00:00:00.010Z && head -n 100000 <(yes 2021-03-04); } >rows
    run 0 sleet backfill --machine 9 rows
    { tail -n +2 out && head -1 out; } | sort --check --numeric-sort --unique
    equal "$(head -1 out)" "$(sleet compose 2021-03-04T00:00:00.024Z --machine 9 --sequence 1696)"
    equal "$(mark_of 9)" 2021-03-04T00:00:00.024Z
    run 1 sleet backfill --machine 9 <<<2021-03-04T00:00:00.024Z
    run 0 sleet backfill --machine 9 <<<2021-03-04T00:00:00.025Z
}

test_times_as_they_are_exported() {
    local machine=0 time
    for time in 2021-03-04T09:05:00Z '2021-03-04 09:05:00+00' '2021-03-04 14:35:00.000123+05:30' \
        1614848700000 '"2021-03-04 09:05:00 UTC"' '2021/3/4 9:05' $'2021.03.04 09:05:00,0001\r'; do
        run 0 sleet backfill --machine $((machine++)) <<<"$time"
        equal "$time $(decoded)" "$time 2021-03-04T09:05:00.000Z/0"
    done
    contains err "line 1: a time with no zone is read as UTC"
}

test_a_doubtful_time_is_refused_with_its_line() {
    local time cause
    while IFS='|' read -r time cause; do
        refused "stdin: line 2: '$time' is $cause" <<<$'2021-03-04\n'"$time"
    done <<'END'
03/04/2021|ambiguous
4.3.21 09:05|ambiguous
1614848700|ambiguous
20210304|ambiguous
1614848700000000|in the future, as Unix milliseconds
2079-01-01|in the future
2010-11-04|before the layout's time in this registry, which starts at 2010-11-04T01:42:54.657Z
2021-02-30|not a time
2021-03-04 09:05 PM|not a time
1.61485E+12|not a time
\N|not a time
END
}

test_a_missing_time_never_shifts_the_ids() {
    refused "line 2: the row is empty" <<<$'2021-03-04\n\n2021-03-05'
    refused "line 1: the row is empty" <<<$'\n2021-03-05'
    refused "line 1: 'NULL' is not a time" <<<$'NULL\n2021-03-05'
    refused "line 2: the row is empty" --column at <<<$'n,at\n,\n2,2021-03-05'
    refused "line 2: '' is not a time" --column at <<<$'n,at\n1,\n2,2021-03-05'
}

test_a_doubtful_table_is_refused() {
    refused "--column names the times" <<<$'n,at\n1,2021-03-05'
    refused "no header names a column 'when'" --column when <<<$'n,at\n1,2021-03-05'
    refused "two columns are named 'at'" --column at <<<$'at,at\n2021-03-04,2021-03-05'
    refused "line 2: the row has 3 cells, not 2" --column at <<<$'n,at\n1,2021-03-04,2021-03-05'
    refused "line 2: a quote is left open" --column at <<<$'at,n\n2021-03-04,"a\n2021-03-05,b'
    refused "a column 'n' already" --column at --append n <<<$'n,at\n1,2021-03-05'
    refused "not those of the first file" --column at --append id <(echo a,b,at) <(echo b,a,at)
    refused "cannot create a temporary file" --append id -T missing <<<2021-03-05
    head -n 1000 <(yes 2021-03-04) >rows
    (ulimit -f 4 && refused "cannot copy the table" --append id rows)
}

test_append_leaves_the_cells_as_they_were() {
    local id
    id=$(sleet compose 2021-03-04 --machine 9)
    printf 'Orders\r\n\r\nnote;At;n\r\n"a;\r\n""b""\rc\n"; 2021-03-04 ;007\r\n\r\n\xe9;2021-03-04\r\n;;\r\n' >one
    printf 'note;At;n\n=1;"2021-03-04";\n' | iconv -t UTF-16 | gzip >two
    run 0 sleet backfill --machine 9 --column at --append 'new; "id"' one - <two
    printf 'note;At;n;"new; ""id"""\n"a;\r\n""b""\rc\n"; 2021-03-04 ;007;%s\n\xe9;2021-03-04;;%s\n=1;"2021-03-04";;%s\n' \
        "$id" $((id + 1)) $((id + 2)) | cmp - out
}

test_a_column_may_be_given_by_number() {
    run 0 sleet backfill --machine 1 --column 2 --append id --format hex <<<$'a, b\t2021-03-04'
    equal "$(<out)" $'a, b\t2021-03-04\t'"$(sleet compose 2021-03-04 --machine 1 --format hex)"
    run 0 sleet backfill --machine 2 --column 2 <<<$'n|at\n-+--\n \n1|2021-03-04\n(1 row)'
    equal "$(decoded)" 2021-03-04T00:00:00.000Z/0
    contains err "line 1: read as a header"
    run 0 sleet backfill --machine 3 --column at --append id <<<n,at
    equal "$(<out)$(mark_of 3)" n,at,id
}

test_the_registry_and_the_machine_id_must_be_named() {
    SLEET_REGISTRY='' run 2 sleet backfill --machine 9 <<<2021-03-04
    contains err "name the registry"
    for flags in "--machine 9 --registry none" "" "--machine auto" "--machine 9 --datacenter auto" \
        "--machine 32" "--machine 9 --machines 2" "--machine 9 --column 0"; do
        # shellcheck disable=SC2086
        run 2 sleet backfill $flags <<<2021-03-04
    done
}

test_a_used_machine_id_is_refused_and_others_are_named() {
    sleet next --machine 31 >live
    sleet nodes --reserve 30 --label 'old order service'
    sleet nodes --reserve 29 --label 'Back-fill of orders'
    sleet backfill --machine 28 <<<2021-03-04 >same
    sleet backfill --machine 27 <<<2021-03-03 >earlier
    for machine in 31 28; do
        run 1 sleet backfill --machine $machine <<<$'2021-03-05\n2021-03-04'
        contains err "machine=$machine has its mark at"
        contains err "would do: 29, 27, 26, 25, 24, 23, 22, 21"
        equal "$(<out)" ""
    done
    sleet nodes --reserve 0-27 --label other
    sleet backfill --machine 29 <<<2021-03-05 >taken
    run 1 sleet backfill --machine 28 <<<2021-03-04
    contains err "no machine ID of datacenter 0 would do"
}

test_a_reserved_machine_id_serves_whoever_names_it() {
    sleet nodes --reserve 30 --label 'old order service'
    sleet nodes --reserve 31 --label backfill
    run 0 sleet backfill --machine 31 <<<2021-03-04
    equal "$(<err)" ""
    run 1 sleet backfill --machine 31 <<<2021-03-04
    run 1 sleet next --machine 31
    run 0 sleet backfill --machine 30 <<<2021-03-04
    contains err "machine 30 is reserved for old order service; if another generator has used it"
}

test_a_live_generator_is_never_disturbed() {
    mkfifo ids
    sleet next --machine 9 -n 100000 >ids &
    exec 3<ids
    read -r _ <&3
    run 1 sleet backfill --machine 9 <<<2021-03-04
    contains err "is held"
    equal "$(<out)" ""
    exec 3<&-
    wait $!
}

test_of_runs_side_by_side_one_gets_the_machine_id() {
    for round in 1 2 3 4 5 6; do
        sleet backfill --machine 9 <<<2021-03-04 >ids-$round 2>err-$round &
    done
    wait
    equal "$(cat ids-* | wc -l)" 1
}

test_a_killed_run_can_be_made_again_on_another_machine_id() {
    head -n 50000 <(yes 2021-03-04) >rows
    mkfifo ids
    sleet backfill --machine 9 rows >ids &
    exec 3<ids
    head -n 1 <&3 >first
    kill -KILL $!
    wait $! 2>/dev/null || true
    run 1 sleet backfill --machine 9 rows
    run 0 sleet backfill --machine "$(sed -n 's/.*would do: \([0-9]*\).*/\1/p' err)" rows
    mv out second
    run 0 sleet verify first second
}

test_a_migration_bounds_the_times() {
    local new=(--layout "time:40,machine:10,sequence:13" --epoch 2011-01-01) cut_over
    cut_over=$(date -u -d '+2 days' +%F)
    sleet next >live
    run 0 sleet migrate --apply --to-layout "${new[1]}" --to-epoch "${new[3]}" --at "$cut_over"
    run 0 sleet backfill --machine 9 <<<2021-03-04
    run 1 sleet backfill "${new[@]}" --machine 9 <<<2021-03-04
    contains err "which starts at $cut_over"
}

test_the_layouts_end_bounds_times_and_their_spill() {
    local layout=(--layout "time:10,machine:4,sequence:1" --epoch 2021-03-04 --machine 9)
    run 1 sleet backfill "${layout[@]}" <<<2021-03-05
    contains err "which ends at 2021-03-04T00:00:01.024Z"
    run 1 sleet backfill "${layout[@]}" < <(head -n 3 <(yes 2021-03-04T00:00:01.023Z))
    contains err "rows spill past"
    run 0 sleet backfill "${layout[@]}" < <(head -n 2 <(yes 2021-03-04T00:00:01.023Z))
}

run_tests
