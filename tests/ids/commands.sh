#!/usr/bin/env bash
# sleet decode, compose, range, convert and shard.
source "$SLEET_SOURCE/tests/support/script.sh"

old=890399407000784896
new=1785223470585921538

test_decode_prints_a_table() {
    TZ=NPT-5:45 run 0 sleet decode $old $new
    equal "$(<out)" "\
id                   time                      datacenter  machine  sequence
890399407000784896   2017-07-27T02:32:16.107Z           0        1         0
1785223470585921538  2024-04-30T08:23:37.892Z          27       12         2"
    equal "$(<err)" ""
    [[ ! -e registry ]] || fail "decoding made a registry"
}

test_decode_json_keeps_every_digit_through_jq() {
    run 0 sleet decode --json $new
    equal "$(jq -c . out)" \
        '{"id":"1785223470585921538","time":"2024-04-30T08:23:37.892Z","unix_ms":1714465417892,"datacenter":27,"machine":12,"sequence":2}'
}

test_decode_gives_node_fields_under_both_names() {
    local keys='del(.id, .time, .unix_ms)'
    equal "$(sleet decode --json --layout discord 175928847299117063 | jq -c "$keys")" \
        '{"datacenter":1,"worker":1,"machine":0,"process":0,"sequence":7}'
    equal "$(sleet decode --json --layout mastodon 103270115826048975 | jq -c "$keys")" \
        '{"sequence":40911}'
    equal "$(sleet decode --csv --layout tsid --from base32 0123456789ABC)" "\
id,time,unix_ms,machine,node,sequence
38390726480144748,2020-04-15T22:31:02.458Z,1586989862458,74,74,2412"
}

test_decode_fits_the_widest_layout() {
    local layout=time:1,fifteen_letters:15,letters_fifteen:15,sequence:32
    run 0 sleet decode --json --layout $layout --epoch 99999999999999 9223372036854775807
    equal "$(jq -c '[.fifteen_letters, .machine, .sequence]' out)" '[32767,32767,4294967295]'
}

test_every_output_of_decode_can_be_read_again() {
    needs_yajl
    for style in --json --csv --; do
        equal "$(sleet decode $style $old $new | sleet convert 2>err | xargs)" "$old $new"
    done
}

test_decode_answers_a_line_before_the_next_comes() {
    local answer
    mkfifo questions answers
    sleet decode --json <questions >answers &
    exec 3>questions 4<answers
    for id in 5 $old; do
        echo "$id" >&3
        read -r -t 60 answer <&4 || fail "no answer to $id"
        equal "$(jq -r .id <<<"$answer")" "$id"
    done
    exec 3>&-
    wait $!
}

test_decode_hints_once_at_another_epoch() {
    run 0 sleet decode 7102577116159582209 9223372036854775807
    contains out 2080-07-10T17:30:30.208Z
    equal "$(grep -c 'another epoch' err)" 1
    run 0 sleet decode --epoch 0 7102577116159582209
    equal "$(<err)" ""
}

test_bad_ids_are_refused() {
    for bad in 1.2316E+18 9223372036854775808 -5 12abc; do
        run 2 sleet decode $old "$bad"
        contains err "'$bad' is not an ID"
        equal "$(<out)" ""
        printf '%s\n' $old "$bad" >ids
        run 1 sleet decode --file ids
        contains err "ids: line 2: '$bad' is not an ID"
    done
    run 2 sleet decode ids
    contains err "use --file"
    run 1 sleet decode --layout time:20,sequence:4 <<<$'16777215\n16777216'
    contains err "stdin: line 2: '16777216' has more bits than the layout"
    run 2 sleet decode --json --csv 1
    run 2 sleet decode --column 0
    run 2 sleet decode --file ids 1
}

test_an_endless_line_is_refused() {
    run 1 sleet decode </dev/zero
    contains err "line 1: too long"
}

test_output_that_fails_ends_the_reading() {
    run 1 bash -c "yes $old | sleet decode >/dev/full"
    contains err "No space left"
    { yes $old || true; } | sleet convert 2>err | head -n 1 >out
    equal "$(<out)$(<err)" $old
}

test_compose() {
    run 0 sleet compose 2024-04-30T10:23:37.892+02:00 --datacenter 27 --machine 12 --sequence 2
    equal "$(<out)" $new
    run 0 sleet compose 1586989862458 --layout tsid --machine 74 --sequence 2412 --format base32
    equal "$(<out)" 0123456789ABC
    run 2 sleet compose 2024-04-30 --machine 32
    contains err "0 to 31"
    run 2 sleet compose 2025-01-01 --layout baidu
    contains err "ends at 2024-11-20"
    run 2 sleet compose
}

test_range() {
    TZ=EST5 run 0 sleet range 2024-04-30 2024-05-01
    equal "$(<out)$(<err)" "1785096727557046272 1785459115422646271"
    run 0 sleet range --json 1714435200000 2024-05-01T02:00:00+02:00
    equal "$(jq -r '.lowest + " " + .highest' out)" "1785096727557046272 1785459115422646271"
    run 2 sleet range 2024-05-01 2024-04-30
    contains err "is not before"
    run 2 sleet range 1714435200 1714521600
    contains err "for seconds add 000"
    run 2 sleet range --format base58 2024-04-30 2024-05-01
    run 2 sleet range --format zbase32 2024-04-30 2024-05-01
    run 2 sleet range 2024-04-30
}

test_range_says_where_it_was_cut() {
    run 0 sleet range 2000-01-01 2100-01-01 --format hex
    equal "$(<out)" "0000000000000000 7fffffffffffffff"
    contains err "starts with the layout's epoch"
    contains err "ends with the layout, at 2080-07-10"
    run 0 sleet range --layout sonyflake 2014-09-01T00:00:00.001Z 2014-09-01T00:00:00.011Z
    equal "$(<out)" "$((1 << 24)) $(((2 << 24) - 1))"
    contains err "first tick after FROM, at 2014-09-01T00:00:00.010Z"
}

test_convert() {
    equal "$(sleet convert --from base58 npL6MjP8Qfc)" 9223372036854775807
    run 2 sleet convert --from base58 npL6MjP8Qfd
    contains err "too large"
    run 2 sleet convert --to base64 1
    for form in padded hex base32 base62; do
        equal "$(sleet convert --to $form $new $old | LC_ALL=C sort | sleet convert --from $form - |
            xargs)" "$old $new"
    done
}

test_shard() {
    equal "$(sleet shard --shards 16 $old $new | xargs)" "3 12"
    run 2 sleet shard $old
    run 2 sleet shard --shards 0 $old
}

run_tests
