# shellcheck shell=bash
# The layout in the database, and the update from version 1.0. postgresql_test.sh runs these.

twitter=layout=time:41,datacenter:5,machine:5,sequence:12
standard="$twitter epoch=1288834974657 tick=1ms"

layouts() {
    sql 'SELECT since, layout FROM sleet.layouts'
}

# restore_on OPTIONS: the file `dump`, in the database `restored` of a new server.
restore_on() {
    PGDATABASE=postgres start_server "$1"
    PGDATABASE=postgres sql 'CREATE DATABASE restored'
    export PGDATABASE=restored
    pg_restore --exit-on-error --dbname=restored dump
}

test_fields_and_immutable_forms() {
    begin
    start_server machine=9
    local id=1785223470585921538 discord=175928847299117063
    equal "$(sql "SELECT sleet.id_datacenter($id), sleet.id_machine($id), sleet.id_sequence($id)")" \
        "27|12|2"
    # One call, whose layout changes from row to row.
    equal "$(sql "SELECT sleet.id_time($discord, layout), sleet.id_machine($discord, layout)
                  FROM unnest(ARRAY['discord', 'twitter epoch=2015-01-01', 'layout=discord',
                                    ' time:41,machine:10,sequence:12 epoch=1420070400000',
                                    sleet.layout()]) AS layout" | uniq | xargs)" \
        "2016-04-30 11:18:25.796+00|0 2016-04-30 11:18:25.796+00|32 2012-03-03 13:01:20.453+00|0"
    holds "SELECT $discord::bigint <@ sleet.id_range('2016-04-30', '2016-05-01', 'discord')"
    refuses "SELECT sleet.id_time($id, 'twiter')" "layout=twiter" "HINT:  Give a layout"
    refuses "SELECT sleet.id_time($id, '')" "layout"
    refuses "SELECT sleet.id_time($id, repeat('x', 1000000))" "too long"
    refuses "INSERT INTO sleet.layouts VALUES (now(), 'twiter')" "layout=twiter"

    sql 'CREATE TABLE orders (id bigint)' "INSERT INTO orders VALUES ($id)" \
        "$(example postgresql sql 2)"
    equal "$(sql 'SELECT created FROM orders')" "2024-04-30 08:23:37.892+00"
}

test_the_first_committed_id_records_the_layout() {
    begin
    start_server machine=9
    local insert='INSERT INTO t DEFAULT VALUES'
    sql 'CREATE USER clerk' 'GRANT ALL ON t TO clerk' 'ALTER TABLE t ADD n int CHECK (n > 0)'
    sql 'BEGIN READ ONLY' 'SELECT sleet.next_id()' COMMIT BEGIN "$insert" ROLLBACK >/dev/null
    equal "$(layouts)" ""
    # One session: whatever has undone its earlier tries, it tries again.
    PGUSER=clerk run 0 psql --command={'BEGIN READ ONLY','SELECT sleet.next_id()',COMMIT} \
        --command={BEGIN,"$insert",ROLLBACK,'INSERT INTO t (n) VALUES (0)'} \
        --command={BEGIN,'SAVEPOINT s',"$insert",'ROLLBACK TO s',"$insert",COMMIT,"$insert"}
    equal "$(layouts)" "-infinity|$standard"
    PGUSER=clerk refuses 'DELETE FROM sleet.layouts' "permission denied"

    # A session that records holds up no other, and the other does not record again.
    sql 'DELETE FROM sleet.layouts'
    open_session
    in_session "BEGIN; $insert"
    PGOPTIONS="-c lock_timeout=1" sql "$insert"
    in_session COMMIT
    sql "$insert"
    equal "$(layouts)" "-infinity|$standard"

    # An open session learns of a change.
    in_session "$insert"
    sql "UPDATE sleet.layouts SET layout = 'discord'"
    in_session "$insert"
    contains errors "this database's IDs have layout=time:42,worker:5"
    close_session
}

test_a_dump_restored_under_another_epoch() {
    begin
    start_server "machine=9 epoch=2020-01-01"
    sql 'INSERT INTO t DEFAULT VALUES'
    local time epoch
    time=$(sql 'SELECT sleet.id_time(id) FROM t')
    pg_dump --format=custom >dump

    for epoch in 1704067200000 1288834974657; do
        restore_on "machine=9 epoch=$epoch"
        refuses 'INSERT INTO t DEFAULT VALUES' "IDs have $twitter epoch=1577836800000 tick=1ms" \
            "the server has $twitter epoch=$epoch tick=1ms" "HINT:  Put the database's layout"
        equal "$(sql 'SELECT sleet.id_time(id) FROM t')" "$time"
    done

    # The server's other databases mint. One that has done so cannot take in the data.
    export PGDATABASE=postgres
    sql 'INSERT INTO t DEFAULT VALUES'
    pg_restore --exit-on-error --data-only --disable-triggers --dbname=postgres dump
    refuses 'SELECT sleet.next_id()' "IDs of two layouts" epoch=1577836800000 epoch=1288834974657

    # What the hint says to do works. The registry serves one layout, so it takes a new one.
    export PGDATABASE=restored
    set_options "machine=9 registry=$PGHOST/second $(sql 'SELECT sleet.layout()')"
    postgresql_control restart
    pg_restore --exit-on-error --data-only --dbname=restored dump
    holds 'SELECT sleet.next_id() > max(id) FROM t'
}

test_a_dump_of_chosen_tables_has_the_layout_if_asked() {
    begin
    start_server machine=9
    sql 'INSERT INTO t DEFAULT VALUES'
    pg_dump --table=t --extension=sleet >dump
    contains dump "$standard"
}

test_a_migration_is_accepted_and_recorded() {
    begin
    local old="machine=9 window=100ms"
    local new=("layout=time:41,machine:10,sequence:12" epoch=2005-01-01)
    start_server "$old"
    sql 'ALTER TABLE t ADD made timestamptz DEFAULT clock_timestamp()' 'INSERT INTO t DEFAULT VALUES'
    postgresql_control stop
    # Twice, as this database mints nothing under the layout in between.
    migrate_soon --to-epoch 2008-01-01
    migrate_soon --epoch 2008-01-01 "${new[@]/#/--to-}"
    set_options "machine=900 window=100ms ${new[*]}"
    postgresql_control start
    sql 'INSERT INTO t DEFAULT VALUES'
    equal "$(layouts | wc -l)" 3

    # The history now stands without the registry that it came from.
    pg_dump --format=custom >dump
    restore_on "machine=900 ${new[*]}"
    sql 'INSERT INTO t DEFAULT VALUES'
    equal "$(sql "SELECT sleet.id_machine(id) FROM t
                  WHERE sleet.id_time(id) BETWEEN made - interval '1 min' AND made + interval '1 s'
                    AND id <@ sleet.id_range(made - interval '1 min', made + interval '1 s')
                  ORDER BY id" | xargs)" "9 900 900"
    restore_on "$old"
    refuses 'SELECT sleet.next_id()' "IDs have layout=time:41,machine:10,sequence:12"
}

# migrate_soon FLAG...: a cut-over that a busy machine has missed is tried again, a little later.
migrate_soon() {
    local lead_ms
    for lead_ms in 400 1000 3000; do
        ! sleet_as as_server migrate --apply --at $(($(date +%s%3N) + lead_ms)) "$@" \
            >out 2>&1 || return 0
    done
    fail "$(<out)"
}

test_a_stored_dump_is_read_without_preloading() {
    begin
    copy_server
    postgresql_control start
    run 0 sql 'SELECT sleet.id_time(1785223470585921538)'
    contains out "2024-04-30 08:23:37.892+00"
    contains err "WARNING:  sleet: no layout is known"

    sql 'CREATE USER keeper' 'ALTER DATABASE postgres OWNER TO keeper'
    PGUSER=keeper run 0 sql "$(example postgresql sql 4)" 'SELECT sleet.id_time(175928847299117063)'
    equal "$(<out) $(<err)" "2016-04-30 11:18:25.796+00 "

    sql 'DELETE FROM sleet.layouts'
    PGUSER=keeper psql -q --set=ON_ERROR_STOP=1 <"$SLEET_SOURCE/tests/bindings/samples/layouts-1.1.sql"
    local last_old=3859404870251446271 first_new=4632585279897600000 at="'2040-01-01Z'::timestamptz"
    equal "$(sql "SELECT sleet.id_time($last_old), sleet.id_time($first_new)")" \
        "2039-12-31 23:59:59.999+00|2040-01-01 00:00:00+00"
    equal "$(sql "SELECT sleet.id_range($at - interval '1 ms', $at),
                         sleet.id_range($at - interval '1 ms', $at + interval '1 ms'),
                         sleet.id_range($at, $at + interval '1 ms')")" \
        "$(printf '[%s,%s)\n' $((last_old + 1 - (1 << 22))) $((last_old + 1)) \
            $((last_old + 1 - (1 << 22))) $((first_new + (1 << 22))) \
            $first_new $((first_new + (1 << 22))) | paste -sd'|')"
}

test_a_database_at_version_1_0_works_and_is_updated() {
    begin
    start_server "machine=9 layout=discord"
    sql 'CREATE DATABASE old'
    export PGDATABASE=old
    sql "CREATE EXTENSION sleet VERSION '1.0'" 'CREATE TABLE t (id bigint DEFAULT sleet.next_id())' \
        'CREATE TABLE sleet.layouts (own text)' 'INSERT INTO t DEFAULT VALUES'
    holds "SELECT id <@ sleet.id_range(now() - interval '1 min', now() + interval '1 s')
              AND sleet.id_time(id) > now() - interval '1 min' AND sleet.shard(id, 1) = 0
              AND sleet.metrics() LIKE '# HELP sleet_info%' AND NOT EXISTS (TABLE sleet.layouts)
           FROM t"
    sql 'DROP TABLE sleet.layouts'

    open_session
    in_session 'INSERT INTO t DEFAULT VALUES'
    sql 'ALTER EXTENSION sleet UPDATE'
    equal "$(layouts)" \
        "-infinity|layout=time:42,worker:5,process:5,sequence:12 epoch=1420070400000 tick=1ms"
    in_session 'INSERT INTO t DEFAULT VALUES'
    equal "$(sql 'SELECT count(DISTINCT id), max(sleet.id_machine(id)) FROM t')" "3|9"
    sql "UPDATE sleet.layouts SET layout = 'twitter'"
    in_session 'INSERT INTO t DEFAULT VALUES'
    contains errors "this database's IDs have $standard"

    in_session 'DROP EXTENSION sleet CASCADE; CREATE EXTENSION sleet; SELECT sleet.next_id()'
    equal "$(layouts | wc -l)" 1
    close_session
}

# subscribes_as_documented PUBLICATION: a subscription that is older than the extension, whose
# server has another epoch.
subscribes_as_documented() {
    begin
    start_server "machine=9 epoch=2020-01-01" "wal_level = logical"
    local publisher=$PGHOST setup=('DROP EXTENSION sleet CASCADE' 'ALTER TABLE t ADD n int')
    sql "${setup[@]}" "CREATE PUBLICATION shop $1"
    start_server "machine=10 epoch=2024-01-01" "wal_retrieve_retry_interval = 100ms"
    sql "${setup[@]}" "CREATE SUBSCRIPTION shop CONNECTION 'host=$publisher user=postgres' PUBLICATION shop"

    sql "$(example postgresql sql 5)"
    PGHOST=$publisher sql "$(example postgresql sql 6 | if [[ $1 == *ALL* ]]; then grep -v 'ALL TABLES'; else cat; fi)" >/dev/null
    sql "$(example postgresql sql 7)"

    PGHOST=$publisher sql 'INSERT INTO t VALUES (sleet.next_id(), 1)'
    eventually holds "SELECT sleet.id_time(id) BETWEEN now() - interval '2 min' AND now() FROM t"
    refuses 'SELECT sleet.next_id()' "IDs have $twitter epoch=1577836800000"
    set_options "machine=10 registry=$PGHOST/second $(sql 'SELECT sleet.layout()')"
    postgresql_control restart
    holds 'SELECT sleet.next_id() > max(id) FROM t'
    PGHOST=$publisher sql 'INSERT INTO t VALUES (sleet.next_id(), 2)'
    eventually holds 'SELECT count(*) = 2 FROM t'
}

test_a_subscriber_to_all_tables_gets_the_layout() {
    subscribes_as_documented 'FOR ALL TABLES'
}

test_a_subscriber_to_chosen_tables_gets_the_layout() {
    subscribes_as_documented 'FOR TABLE t'
}
