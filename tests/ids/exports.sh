#!/usr/bin/env bash
# sleet verify and decode on made-up IDs in the shapes of real exports.
source "$SLEET_SOURCE/tests/support/script.sh"

exports=$SLEET_SOURCE/tests/ids/exports
js53=(--layout "time:38,sequence:7,machine:8" --tick 10ms --epoch 2023-01-01)

# audits FILE IDS DUPLICATES [FLAG...]
audits() {
    run $(($3 > 0)) sleet verify --json "${@:4}" "$exports/$1"
    equal "$1 $(jq -c '[.ids, .duplicates]' out)" "$1 [$2,$3]"
    lacks err double
    lacks err older
}

# Sound IDs, 16 in each millisecond.
busy_ids() {
    local i
    for ((i = 0; i < $1; i++)); do echo $((1724551110973591553 + (i / 16 << 22) + i % 16 * 37)); done
}

test_tables_and_json() {
    needs_yajl
    audits comma-header-tab-rows.txt 4 0 --column tweet_id
    audits mysql-table.txt 4 1
    audits sqlite-box.txt 4 1
    audits ids.txt.gz 4 0
    audits mastodon-reply.json 4 0 --layout mastodon
    audits api-pages.jsonl 4 1 --column data.id
    audits discord-export.csv 4 2 --layout discord
    contains err "reading IDs from column 1, AuthorID;"
}

test_an_audit_never_passes_over_likelier_ids() {
    needs_yajl
    run 1 sleet verify "$exports/row-number-id.jsonl"
    contains err "'orderId' looks more like an ID than 'id' does; give --column"
    audits row-number-id.jsonl 3 1 --column orderId
    run 1 sleet verify "$exports/nested-tree.json"
    contains err "'children.id' holds IDs too"
    audits nested-tree.json 3 1 --match '"id": "([0-9]+)'
    audits mongo-long.jsonl 3 1
    run 1 sleet verify --column _id "$exports/mongo-long.jsonl"
    contains err "such as _id.\$numberLong"
    run 1 sleet verify "$exports/one-scientific.csv"
    contains err "line 3: '1.79002E+18'"
    lacks err --from
}

test_an_audit_never_passes_over_the_ids_of_a_nested_list() {
    needs_yajl
    local a=1790001112223334401 b=1790001112223334402 file
    for file in '{"id":A,"title":0,"replies":[{"id":A,"by":0,"text":0}]}' \
        '{"id":A,"edges":[{"node":{"id":A}}]}' '{"order":B} {"order":A,"parts":[{"order":A}]}' \
        $'{"id":B}\n{"id":A,"to":[{"id":A,"x":0,"y":0}]}\n{broken'; do
        file=${file//A/$a}
        run 1 sleet verify --skip-bad <<<"${file//B/$b}"
        contains err "holds IDs too; give --column"
    done
    run 0 sleet verify --column id <<<"{\"id\":$a,\"mentions\":[{\"id\":$b},{\"id\":$b}]}"
}

test_an_audit_never_passes_row_numbers_for_ids_in_other_text() {
    needs_yajl
    local file
    for file in $'id,url\n1,x/A\n2,x/A' '{"id":1,"url":"x/A"}' $'{"id":1}\n{"o":A}\n{"o":A}'; do
        run 1 sleet verify --skip-bad <<<"${file//A/1790001112223334401}"
        contains err "looks more like an ID than any that was read"
    done
}

test_other_text_needs_a_pattern() {
    local file ids duplicates pattern
    while read -r file ids duplicates pattern; do
        audits "$file" "$ids" "$duplicates" --match "$pattern"
        run 1 sleet verify "$exports/$file"
        contains err --match
        equal "$(<out)" ""
    done <<'END'
status-urls.txt 4 1 status/([0-9]+)
fix.log 3 1 [^0-9]11=([0-9]+)
app.log 2 0 [0-9]{19}
psql-x.txt 4 1 ^id +[|] ([0-9]+)
tweets.js 4 0 "id_str" : "([0-9]+)
END
}

test_decode_matches_its_arguments() {
    run 0 sleet decode --csv --match 'status/([0-9]+)' https://x.com/a/status/1724551110973591553?s=20
    contains out 1724551110973591553,2023-11-14T22:13:20.123Z
    run 2 sleet decode --match 'status/([0-9]+)' status/5 https://x.com/a
    contains err "'https://x.com/a' has no match"
    equal "$(<out)" ""
    run 2 sleet decode --match '\d+' 5
    contains err 'write [0-9] for \d'
    run 2 sleet decode --match '([0-9]' 5
    run 2 sleet verify --match 5 --column 1
}

test_skipped_lines_are_named_and_counted() {
    audits some-scientific.csv 3 1 --skip-bad
    equal "$(jq .unreadable_lines out)" 2
    contains err "line 3: '1.72455E+18'"
    contains err "line 5: '1.72458E+18'"
    run 0 sleet verify --skip-bad <(echo 5 && head -c 2000000 /dev/zero | tr '\0' 7 && echo -e '\n6')
    contains out "2 IDs in 1 file, 0 duplicates, 1 unreadable line"
}

test_the_layout_says_what_looks_like_an_id() {
    audits js53.csv 3 1 "${js53[@]}"
    lacks err floating
    # A second number that is too large for these IDs, and one that is not.
    run 0 sleet decode "${js53[@]}" <<<$'trace,order\n1724551110973591553,90009764233475'
    contains err "column 2, order;"
    run 1 sleet decode "${js53[@]}" <<<$'card,order\n4111111111111111,90009764233475'
    contains err "2 columns could hold the IDs"
}

test_ids_in_the_shortest_form_of_a_double_get_a_warning() {
    busy_ids 400 >sound
    run 0 sleet verify sound
    equal "$(<err)" ""
    # shellcheck disable=SC2046
    printf '%.16e\n' $(awk '{ printf "%.0f\n", $1 }' sound) | sed 's/[.]//; s/e.*/00/' >rounded
    run 1 sleet verify rounded
    contains err "rounded: IDs end in zeros as if rounded by a double"
    contains err "of the duplicates may be false"
    run 0 sleet decode --file <(cat sound rounded sound)
    contains err "rounded by a double"
    run 0 sleet convert 1785223470585920000 890399407000784000 890399407000785000
    contains err spreadsheet
    run 0 sleet decode 1724551110973591600
    equal "$(<err)" ""
}

test_exact_doubles_get_a_warning_only_if_neighbours_are_equal() {
    run 1 sleet verify "$exports/rounded-by-double.txt"
    contains err "6 of the duplicates may be false: the IDs may have been rounded by a double"
    # A quiet generator: each ID is the first of its tick, and one in 125 ends in 000.
    for ((tick = 0; tick < 3000; tick++)); do echo $((1724551110973591552 + (tick << 22))); done >quiet
    run 0 sleet verify quiet
    equal "$(<err)" ""
    # Two such generators with one machine ID: their duplicates are real.
    run 1 sleet verify quiet quiet
    equal "$(<err)" ""
    run 1 sleet verify <(head -100 quiet | sort - quiet)
    equal "$(<err)" ""
    run 1 sleet verify "$exports/rounded-by-double.txt" <(tail -1 quiet) <(tail -1 quiet)
    contains out "7 duplicates"
    contains err "6 of the duplicates may be false"
}

test_numbers_older_than_the_layout_get_a_hint() {
    run 0 sleet decode --file "$exports/pre-snowflake.txt"
    equal "$(grep -o '[0-9]* is so small .* holds no time' err | cut -d' ' -f1 | xargs)" \
        "9000000001 19000000002"
    run 0 sleet verify <(seq 10)
    contains err "10 numbers in all are that small"
    run 0 sleet decode --epoch "$(date -u +%F)" 9000000001
    equal "$(<err)" ""
}

test_gzip_files_may_be_joined_but_not_cut() {
    seq 100000 | gzip >one.gz
    seq 100000 100010 | gzip | cat one.gz - >two.gz
    run 1 sleet verify two.gz
    contains out "100011 IDs in 1 file, 1 duplicate"
    seq 3 | iconv -t UTF-16 | gzip >wide.gz
    equal "$(sleet convert <wide.gz | xargs)" "1 2 3"
    for damaged in <(head -c -1 one.gz) <(cat one.gz - <<<5); do
        run 1 sleet verify --skip-bad "$damaged"
        contains err "damaged or cut short"
        equal "$(<out)" ""
    done
}

test_json_on_one_line_may_be_of_any_size() {
    needs_yajl
    { printf '{"data":[' && seq -f '{"id":"%.0f","text":"a, b"},' 100000 | tr -d '\n' &&
        echo '{"id":77777}]}'; } >page.json
    run 1 sleet verify --column data.id page.json
    contains out "100001 IDs in 1 file, 1 duplicate"
}

run_tests
