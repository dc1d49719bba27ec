#!/usr/bin/env bash
# sleet backfill.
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
        contains err "--time-format, --unit and --zone"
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

# reads TIMES FLAG...: the times of the IDs, in a registry of its own.
reads() {
    SLEET_REGISTRY=$(mktemp -d -p .) run 0 sleet backfill --machine 9 "${@:2}"
    equal "${*:2}: $(decoded | sed 's|Z/[0-9]*||g')" "${*:2}: $1"
}

two_days="2022-06-01T10:00:00.000 2022-06-02T00:00:00.000"

test_it_reads_the_files_that_verify_reads() {
    needs_yajl
    local file
    while read -r file; do
        file=${file//@1/2022-06-01 10:00:00}
        reads "$two_days" --column at < <(printf '%b' "${file//@2/2022-06-02}")
    done <<'END'
{"n":1,"at":"@1"}\n\n{"At":1654128000000}\n
[{"at":"2022\\/06\\/01 10:00"},\n{"at":"@2"}]
\tat\n0\t@1\n1\t@2
at,\n@1,x\n@2,y
sep=~\nn~at\n1~@1\n2~@2
Orders as of 2024-01-01\n\n"a\tb",at,"c\nd"\n1,@1\n\n2,@2\n,,\n
+---+\n| n | at |\n+---+\n| 1 | @1 |\n| 2 | @2 |\n+---+\n2 rows in set (0.00 sec)
│ n │ at │\n│ 1 │ @1 │\n│ 2 │ @2 │
note   at   n\n-----  ----  -\nto do  @1  1\ndone  @2  2
n at\n1 2022-06-01T10:00Z\n2 @2
at\n@1\nat\n@2\n\n
END
    reads "$two_days" <<<'["2022-06-01T10:00Z", "2022-06-02"]'
    reads "$two_days" -c data.at <<<'{"data":[]}{"data":[{"at":"2022-06-01T10:00Z"},{"at":"2022-06-02"}]}'
    reads "$two_days" --match 'at=([^ ]+)' <<<$'n=1 at=2022-06-01T10:00Z\nat=2022-06-02 n=2'
    reads "$two_days" -c 2 <<<$'n;at\n"a\nb";2022-06-01T10:00Z\nc;2022-06-02'
    reads "$two_days" -c 2 <<<$'"a\nb",2022-06-01T10:00Z\nc,2022-06-02'
}

test_no_row_of_json_or_other_text_is_passed_over() {
    needs_yajl
    local record
    for record in '{}' '{"at":null}' '{"at":[]}' '{"at":{}}' '{"at":""}' '{"at":"2021-03-04","at":"2021-03-05"}'; do
        refused "line 2: " --column at <<<'{"at":"2021-03-04"}'$'\n'"$record"
    done
    refused "'at' is an array" --column at --unit s <<<'{"at":[2023,3,14,20,5,9]}'
    refused "line 2: each row is an array" <<<$'["2021-03-04"]\n["2021-03-05","2021-03-06"]'
    refused "such as at.\$date" --column at <<<"{\"at\":{\"\$date\":\"2021-03-04\"}}"
    refused "--column names the key" <<<'{"id":1614848700000}'
    refused "--column names the key" <<<'[[1614848700000,1614848700001]]'
    refused "line 2: --match finds 0 times" --match '2021[0-9-]+' <<<$'2021-03-04\nnone'
    refused "line 1: --match finds 2 times" --match '2021[0-9-]+' <<<'2021-03-04 2021-03-05'
    refused "--append needs a list" --column at --append id <<<'{"at":"2021-03-04"}'
    refused "--append needs a list" --column at --append id <<<$'n  at\n1  2021-03-04'
}

test_a_narrow_space_is_a_space() {
    printf 'n,at\n1,3/14/2023 8:05:09\342\200\257PM\n2,3/15/2023 12:30:00\302\240AM\n' >narrow
    reads "2023-03-14T20:05:09.000 2023-03-15T00:30:00.000" -c at --time-format '%m/%d/%Y %I:%M:%S %p' narrow
}

test_a_comma_may_start_a_fraction_or_a_column() {
    printf '2022-06-01 10:00:00,%s\n' 7 45 >counts
    refused "line 1: the comma is ambiguous; give --column 1" counts
    refused "the comma is ambiguous" < <(printf '2022-06-01 10:00:00,%s\n' 200 404)
    refused "the comma is ambiguous" < <(printf '2022-06-01 10:00:00,%s\n' 007 45)
    refused "the comma is ambiguous" --unit s <<<1654077600,7
    refused "--append has no place" --column at --append id <<<$'at\n2022-06-01 10:00:00,7'
    local second=2022-06-01T10:00:00
    reads "$second.000 $second.000" --column 1 counts
    reads "$second.700 $second.450" --time-format '%F %T,%f' counts
    reads "$second.700 $second.450" --column at < <(echo at && cat counts)
    reads "$second.120 $second.007" < <(printf '2022-06-01 10:00:00,%s\n' 120 007)
}

test_a_space_never_cuts_a_time_short() {
    reads 2022-06-01T10:00:00.000 --column 1 <<<'2022-06-01 10:00:00'
    refused "line 1: " --column 1 <<<'2022-06-01 10:00:00 pm'
    refused "line 1: " --column 2 <<<'1 2022-06-01 10:00:00'
    refused "line 3: the row has 3 cells, not 2" --column at <<<$'n at\n1 2022-06-01\n2 2022-06-01 10:00'
}

test_quotes_between_tabs_may_be_mere_text() {
    printf 'n\tat\tnote\n1\t2022-06-01T10:00Z\t"wide board\n2\t2022-06-02\tpipe 12"\n' >rows
    refused "line 2: its quotes may be mere text" --column at rows
    contains err "--quotes none"
    reads "$two_days" --column at --quotes none rows
    reads 2022-06-01T10:00:00.000 --column at --quotes csv rows
    refused "mere text" --column at <<<$'a|b|at|updated\n"x|y"|2022-06-01|2022-06-02'
    reads "$two_days" --column at <<<$'n\tat\tnote\n1\t2022-06-01T10:00Z\t"one\ntwo"\n"a\tb"\t2022-06-02\t'
}

test_twelve_digits_may_be_a_date() {
    local layout=(--layout mastodon)
    for dates in 202206011000 220601100000 150620221000 $'202206011000\n202299999999'; do
        run 1 sleet backfill "${layout[@]}" <<<"$dates"
        contains err "line 1: the number is ambiguous"
        equal "$(<out)" ""
    done
    run 0 sleet backfill "${layout[@]}" --unit ms <<<202206011000
    equal "$(<out)" $((202206011000 << 16))
    run 0 sleet backfill "${layout[@]}" <<<$'946684800000\n980101000000\n946684899999'
    run 0 sleet backfill "${layout[@]}" --time-format %Y%m%d%H%M <<<202206011000
    equal "$(<out)" $((1654077600000 << 16))
}

test_the_user_says_what_is_not_to_be_guessed() {
    local flag value text ms
    while IFS='|' read -r flag value text ms; do
        reads "2022-06-01T10:00:00.$ms" "$flag" "$value" <<<"$text"
        equal "$text$(<err)" "$text"
    done <<'END'
--unit|s|1654077600|000
--unit|s|1654077600.25|250
--unit|ms|1654077600001|001
--unit|us|1654077600002999|002
--unit|ns|1654077600003999999|003
--zone|Asia/Shanghai|2022-06-01 18:00:00|000
--zone|America/St_Johns|2022/6/1 7:30:00.004|004
--zone|Pacific/Honolulu|2022-06-01|000
--zone|Asia/Shanghai|2022-06-01 10:00:00Z|000
--zone|Asia/Shanghai|1654077600000|000
--zone|UTC|2022-06-01 10:00:00.5 +0000 UTC|500
--zone|UTC|2022-06-01 15:45:00.5 +0545 +0545 m=+0.000012|500
--time-format|%Y%m%dT%H%M%S%z|20220601T100000Z|000
--time-format|%d%m%y %H%M%S%f%z|010622 100000025Z|025
--time-format|%Y%m%d %H:%M%z|20220601 9:00-01|000
--time-format|%d/%b/%Y:%T %z|01/Jun/2022:03:00:00 -0700|000
--time-format|%m/%d/%y %I:%M:%S.%f %p%z|6/1/22 1:00:00.006 PM+03:00|006
END
    reads 2022-06-01T10:00:00.000 --zone Europe/Berlin --time-format '%d.%m.%Y %R' <<<'01.06.2022 12:00'
    refused "does not match --time-format" --time-format %d.%m.%Y <<<'01.06.2022 12:00'
    refused "does not match --time-format" --time-format %d/%m/%Y <<<01/06/22
    refused "line 2: '1062022' is ambiguous: a leading zero" --time-format %d%m%Y <<<$'10062022\n1062022'
    refused "a leading zero" --time-format %Y%m%d <<<2022111
    refused "a leading zero" --time-format '%F %H%M%S' <<<'2022-06-01 10500'
    refused "no such day" --time-format %d.%m.%Y <<<30.02.2022
    refused "is in the future" --unit s <<<99999999999999999999999
}

test_flags_that_would_give_wrong_times_are_refused() {
    local flag
    for flag in --unit=m --zone={,Asia/Peking,Asia,UTC+8,zone.tab,right/UTC} --quotes=yes \
        --time-format={%s,'%F %T %Z','%F %I:%M','%F %H:%M %p',%d/%m,%Y-%m,%} \
        --time-format={'%Y-%m-%d %H:%m','%F %H:%m','%F %H:%M:%M','%d/%m/%Y %y','%F %T %S'}; do
        run 2 sleet backfill --machine 9 "$flag" <<<2021-03-04
        contains err "${flag%%=*}"
    done
    run 2 sleet backfill --machine 9 --unit s --time-format %F <<<2021-03-04
}

test_a_local_time_that_a_change_of_the_clocks_skips_or_doubles_is_refused() {
    local zone time
    while read -r zone time; do
        refused "line 2: '${time%% is*}' ${time##* is }" --zone "$zone" <<<$'2021-03-04\n'"${time%% is*}"
    done <<'END'
Europe/Berlin 2022-03-27 02:00 is never came
Europe/Berlin 2022-03-27 02:59:59.999 is never came
Europe/Berlin 2022-10-30 02:00 is came twice
Europe/Berlin 2022-10-30 02:59:59 is came twice
Europe/Moscow 2014-10-26 01:30 is came twice
Australia/Lord_Howe 2022-04-03 01:45 is came twice
Pacific/Apia 2011-12-30 12:00 is never came
END
    reads "$(echo 2022-{03-27T{00:59,01:00},10-29T23:59,10-30T{02:00,00:30}}:00.000)" --zone Europe/Berlin \
        < <(printf '2022-%s\n' '03-27 '{01:59,03:00} '10-30 '{01:59,03:00,02:30+02})
}

test_advice_names_only_the_fields_that_the_layout_has() {
    run 0 sleet backfill --layout mastodon <<<2022-06-01T10:00:00Z
    equal "$(<out)" $((1654077600000 << 16))
    sleet next -q --layout mastodon >live
    run 1 sleet backfill --layout mastodon <<<2022-06-02
    contains err "this layout has no field for a machine ID"
    lacks err --datacenter
    local small=(--layout "time:41,node:1,sequence:12" --registry small)
    run 2 sleet backfill "${small[@]}" <<<2022-06-02
    contains err "as in --machine 1"
    sleet next -q "${small[@]}" --machines 2 >live
    run 1 sleet backfill "${small[@]}" --machine 1 <<<2022-06-02
    contains err "no machine ID would do"
    lacks err --datacenter
}

test_a_missing_time_never_shifts_the_ids() {
    refused "line 2: the row is empty" <<<$'2021-03-04\n\n2021-03-05'
    refused "line 1: the row is empty" <<<$'\n2021-03-05'
    refused "line 1: 'NULL' is not a time" <<<$'NULL\n2021-03-05'
    refused "line 2: '--' is not a time" <<<$'2021-03-04\n--\n2021-03-05'
    refused "line 2: '' is not a time" <<<$'2021-03-04\n""'
    refused "line 2: 'pending' is not a time" <<<$'at\npending\n2021-03-05'
    refused "line 1: 'NULL' is not a time" --column 1 <<<$'NULL,x\n2021-03-05,y'
    refused "line 2: the row is empty" --column at <<<$'n,at\n,\n2,2021-03-05'
    refused "line 2: '' is not a time" --column at <<<$'n,at\n1,\n2,2021-03-05'
    # psql sorts missing times last. sqlcmd always leaves a line empty above its footer.
    refused "line 4: the row is empty" --column at <<<$'  at\n------------\n 2021-03-04\n \n(2 rows)\n'
    refused "line 3: the row is empty" --column at <<<$'n|at\n1|2021-03-04\n|\n(2 rows)'
    run 0 sleet backfill --machine 9 --column at <<<$'at\n----------\n2021-03-04\n\n(1 rows affected)'
    equal "$(decoded)" 2021-03-04T00:00:00.000Z/0
}

test_a_doubtful_table_is_refused() {
    refused "--column names the times" <<<$'n,at\n1,2021-03-05'
    refused "no header names a column 'when'" --column when <<<$'n,at\n1,2021-03-05'
    refused "line 1: 'Orders' is not a time; in a table or below a title" --column 2 <<<$'Orders\nn,at\n1,2021-03-05'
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
