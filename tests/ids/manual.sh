#!/usr/bin/env bash
# The examples of docs/ids.md and docs/replay.md, as they stand there.
source "$SLEET_SOURCE/tests/support/script.sh"

docs=$SLEET_SOURCE/docs

# blocks LANGUAGE PAGE
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/ { /^\`\`\`/ !p }" "$docs/$2"
}

test_sessions_print_what_the_pages_show() {
    local line
    printf '%s\n' 1785223470585921538 890399407000784896 >host-1.txt
    printf 'user,id\n\nann,890399407000784896\n' >host-2.csv
    { blocks console ids.md && blocks console replay.md; } >shown
    contains shown "| sleet backfill"
    grep '^[$] ' shown | while read -r line; do
        echo "$line"
        bash -c "${line:2}" </dev/null 2>>err || true
    done | diff shown -
}

test_the_unit_test_passes_and_the_page_quotes_it() {
    run 0 example_fake_clock
    blocks c replay.md >quoted
    equal "$(sed 's/^ *//' "$docs/examples/fake_clock.c" | grep -xFf quoted)" "$(<quoted)"
}

# The log has a full millisecond, and a new leader whose clock is a second behind.
test_replicas_mint_the_same_ids_also_from_a_snapshot() {
    local start=1714462200000000000 entries
    { seq $start 100 $((start + 999900)) && seq $((start - 1000000000)) 7000000 $((start + 50000000)); } >log
    example_replica <log >leader
    equal "$(head -1 leader)" "$(sleet compose 2024-04-30T07:30Z --machine 27)"
    equal "$(wc -l <leader)" "$(wc -l <log)"
    sort --check --unique leader
    example_replica <log | cmp - leader
    for entries in 1 4095 4096 9000 10050 10148; do
        tail -n +$((entries + 1)) log | example_replica "$(sed -n "${entries}p" leader)" |
            cmp - <(tail -n +$((entries + 1)) leader)
    done
}

test_a_standby_whose_clock_is_behind_takes_over_with_rising_ids() {
    PATH=$PATH:$SLEET_SOURCE/build/tools/bin
    hash faketime etcd 2>/dev/null || skip "it needs etcd and faketime"
    [[ ! $SLEET_SANITIZE ]] || skip "a sanitizer must be loaded before libfaketime"
    compgen -G "$SLEET_BUILD/lib/*etcd*.so*" >/dev/null || skip "the etcd module is not built"
    local owner=$BASHPID
    SLEET_REGISTRY=etcd://$(SLEET_TEST_OWNER=$owner bash "$SLEET_SOURCE/tests/fleet/etcd.sh" start "$PWD/etcd")/ids
    mkfifo orders
    example_standby <orders >primary &
    local primary=$!
    exec 3>orders
    echo >&3
    eventually test -s primary
    # More than a lease lasts, so that the lease's end alone would not keep the IDs rising.
    DONT_FAKE_MONOTONIC=1 timeout 120 faketime -f -6s example_standby < <(seq 3) >standby 2>waiting 3>&- &
    local standby=$!
    eventually grep -q "standing by: .*held" waiting
    echo >&3
    eventually awk 'END { exit NR < 2 }' primary
    equal "$(<standby)" ""
    kill -KILL $primary
    wait $standby
    equal "$(cat primary standby | wc -l)" 5
    cat primary standby | sort --check --unique
}

test_postgresql() {
    command -v "${PG_CONFIG:-pg_config}" >/dev/null || skip "PostgreSQL is not installed"
    source "$SLEET_SOURCE/tests/bindings/postgresql.sh"
    trap postgresql_stop EXIT
    postgresql_start "timezone = 'Asia/Kathmandu'"
    psql -qc "CREATE TABLE orders (number bigint PRIMARY KEY, created timestamptz, id bigint UNIQUE);
        INSERT INTO orders SELECT n, timestamptz '2021-03-04 00:00+00' +
            (n * 7919 % 1000) * interval '400 microseconds' + n % 3 * interval '100 days'
        FROM generate_series(1, 6000) n"
    sleet nodes --reserve 28-31 --label backfill
    run 0 bash -e <(blocks sh replay.md)
    equal "$(psql -Atc "SELECT count(*) FROM (SELECT *, row_number() OVER (ORDER BY id) =
            row_number() OVER (ORDER BY created, number) AS in_place FROM orders) ranked
        WHERE in_place AND id >> 12 & 1023 = 30 AND
            (id >> 22) + 1288834974657 = floor(extract(epoch FROM created) * 1000)")" 6000

    psql -qf "$docs/examples/shard.sql"
    equal "$(psql -Atc 'SELECT sleet_shard(id, 2147483647) FROM orders ORDER BY id' | cksum)" \
        "$(psql -Atc 'SELECT id FROM orders ORDER BY id' | sleet shard --shards 2147483647 | cksum)"
}

run_tests
