#!/usr/bin/env bash
# The extension, installed with PGXS, on real servers.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/extension.sh"

# Each test calls this first, so that its servers end with it, and the template stays.
begin() {
    postgresql_homes=()
    trap postgresql_stop EXIT
}

# refuses QUERY TEXT...
refuses() {
    local text
    run 1 sql "$1"
    for text in "${@:2}"; do
        contains err "$text"
    done
}

holds() {
    [[ $(sql "$1" 2>/dev/null) == t ]]
}

postmaster() {
    head -1 "$PGDATA/postmaster.pid"
}

keeper() {
    pgrep --parent "$(postmaster)" --full "sleet keeper"
}

have_ended() {
    ! ps -o state= -p "$*" | grep -qv Z
}

mark_has_passed() {
    [[ $(sleet nodes --json | jq -rs 'flatten[0].mark') > $1 ]]
}

# A connection that stays open. It writes to the files ids, where its process ID is first, and errors.
open_session() {
    rm -f queries
    mkfifo queries
    psql --quiet --no-align --tuples-only --file=queries >ids 2>errors &
    session=$!
    exec 3>queries
    in_session 'SELECT pg_backend_pid()'
}

# in_session QUERY: returns once the query has ended.
in_session() {
    rm -f ended
    printf '%s;\n\\! touch ended\n' "$1" >&3
    eventually test -e ended
}

close_session() {
    exec 3>&-
    wait "$session"
}

# session_gets FILE PATTERN [COLUMNS]: has the session mint once more.
session_gets() {
    in_session "SELECT ${3:-} sleet.next_id()"
    grep -qs -- "$2" "$1"
}

no_duplicates() {
    equal "$(sql 'SELECT count(*) > 0, count(*) - count(DISTINCT id) FROM t')" "t|0"
}

# metrics_say READY STANDBY TEXT
metrics_say() {
    sql 'SELECT sleet.metrics()' >page
    equal "$(grep ^sleet_postgresql page | xargs)" \
        "sleet_postgresql_ready $1 sleet_postgresql_standby $2"
    contains page "$3"
    PATH=$PATH:$SLEET_SOURCE/build/tools/bin promtool check metrics <page
}

machine() {
    sql 'SELECT sleet.next_id() >> 12 & 1023'
}

test_the_pages_example() {
    begin
    copy_server
    postgresql_set "$(example postgresql ini 1)"
    postgresql_control start
    sql 'CREATE DATABASE page'
    example postgresql sql 1 >page.sql
    PGDATABASE=page run 0 psql -qAt --set=ON_ERROR_STOP=1 --file=page.sql
    # The default is share=host, whose directory has other people's segments too.
    grep -oh '/dev/shm/.*sleet.*' "/proc/$(keeper)/maps" | sort -u | xargs rm
    equal "$(tail -1 out)" anvil
    equal "$(($(head -1 out | cut -d'|' -f1) >> 12 & 1023))" $((3 << 5 | 9))
    PGDATABASE=page run 0 sql 'SET enable_seqscan = off' "EXPLAIN $(grep -A1 ^SELECT page.sql)"
    contains out "Index Cond: (id >= lower("
}

test_reading_ids() {
    begin
    start_server machine=9
    local id=1785223470585921538 time="'2024-04-30 08:23:37.892Z'::timestamptz" us="interval '1 us'"
    equal "$(sql "SELECT sleet.id_time($id)")" "2024-04-30 08:23:37.892+00"
    equal "$(sql "SELECT sleet.id_range($time - 999 * $us, $time + $us)")" \
        "[$((id >> 22 << 22)),$(((id >> 22) + 1 << 22)))"
    equal "$(sql "SELECT sleet.id_range($time + $us, $time + 1000 * $us)")" empty
    equal "$(sql "SELECT sleet.id_range('1990-01-01', '1991-01-01')")" empty
    equal "$(sql "SELECT sleet.id_range('-infinity', 'infinity')")" "[0,9223372036854775807)"
    holds "SELECT sleet.next_id() <@ sleet.id_range(now() - '1 s'::interval, now() + '1 min')"
    holds "SELECT sleet.id_time(NULL) IS NULL AND sleet.id_range(NULL, now()) IS NULL"
    refuses "SELECT sleet.id_range($time + $us, $time)" "after its end"
    refuses "SELECT sleet.id_time(-5)" "-5 is no ID"
    refuses "SELECT sleet.shard(5, 0)" "0 shards"

    sql 'INSERT INTO t SELECT sleet.next_id() FROM generate_series(1, 500)'
    sql 'SELECT id FROM t ORDER BY id' | sleet shard --shards 1000 | awk '{print $NF}' >expected
    equal "$(sql 'SELECT sleet.shard(id, 1000) FROM t ORDER BY id')" "$(<expected)"

    equal "$(sql "SELECT provolatile, proparallel, string_agg(proname || pronargs, ' '
                                                              ORDER BY proname, pronargs)
                  FROM pg_proc WHERE pronamespace = 'sleet'::regnamespace
                  GROUP BY 1, 2 ORDER BY 1, 2")" "\
i|s|id_datacenter2 id_machine2 id_range3 id_sequence2 id_time2 shard2
s|s|id_datacenter1 id_machine1 id_range2 id_sequence1 id_time1 layout0
v|r|last_id0
v|s|metrics0 next_id0 next_id1
v|u|layouts_changed0"
    sql 'CREATE USER clerk' 'CREATE USER watcher IN ROLE pg_monitor'
    equal "$(PGUSER=clerk machine)" 9
    PGUSER=clerk refuses 'SELECT sleet.metrics()' "permission denied"
    PGUSER=watcher run 0 sql 'SELECT sleet.metrics()'
    contains out "# HELP sleet_"
    metrics_say 1 0 "sleet_fence_seconds{"
}

# fallen_ids EXPRESSION: four clients take turns under a lock, and a sequence numbers the turns.
fallen_ids() {
    sql 'DROP TABLE IF EXISTS turns' 'CREATE TABLE turns (turn serial, key bigint, id bigint)'
    printf '%s\n' '\set key random(-2, 2)' \
        "INSERT INTO turns (key, id) SELECT $1 FROM pg_advisory_xact_lock(1)" >turn.sql
    pgbench --no-vacuum --client=4 --jobs=2 --transactions=500 --file=turn.sql >/dev/null
    sql 'SELECT count(*) FILTER (WHERE id <= before), count(DISTINCT id)
         FROM (SELECT id, lag(id) OVER (PARTITION BY key ORDER BY turn) AS before FROM turns) AS _'
}

test_ids_rise_across_connections() {
    begin
    local streams
    for streams in 0 4; do
        start_server "machine=9 streams=$streams tick=20ms" "client_min_messages = warning"
        equal "$(fallen_ids '0, sleet.next_id()')" "0|2000"
        equal "$(fallen_ids ':key, sleet.next_id(:key)')" "0|2000"
        equal "$(fallen_ids '0, CASE WHEN :key > 0 THEN sleet.next_id() ELSE sleet.next_id(0) END')" \
            "0|2000"
    done
    # Each stream has a part of the tick to itself, so some ID falls below another stream's.
    [[ $(fallen_ids '0, sleet.next_id(:key)') != 0* ]] || fail "all keys have one stream"
    holds 'SELECT sleet.next_id(NULL) IS NULL'
}

test_the_sessions_last_id() {
    begin
    start_server machine=9
    sql 'INSERT INTO t DEFAULT VALUES'
    refuses 'SELECT sleet.last_id()' "has not minted an ID yet"
    open_session
    in_session 'INSERT INTO t VALUES (DEFAULT), (DEFAULT) RETURNING id'
    sql 'INSERT INTO t DEFAULT VALUES'
    in_session 'SELECT sleet.last_id()'
    close_session
    equal "$(sed -n 4p ids)" "$(sed -n 3p ids)"
}

test_converting_a_serial_or_identity_column() {
    begin
    start_server machine=9
    local type
    for type in serial bigserial {"int GENERATED ALWAYS","bigint GENERATED BY DEFAULT"}" AS IDENTITY"; do
        local insert='WITH new AS (INSERT INTO customers DEFAULT VALUES RETURNING id)
                      INSERT INTO invoices TABLE new'
        run 0 sql "CREATE TABLE customers (id $type PRIMARY KEY)" \
            'CREATE TABLE invoices (customer_id int REFERENCES customers)' "$insert" \
            "$(example postgresql sql 3)" "$insert" \
            'SELECT min(customer_id), max(customer_id) = sleet.last_id() FROM invoices' \
            'SELECT count(*) FROM pg_sequences'
        equal "$(xargs <out)" "1|t 0"
        refuses 'INSERT INTO invoices VALUES (2)' "foreign key"
        sql 'DROP TABLE customers, invoices'
    done
}

test_200_connections_and_parallel_workers() {
    begin
    start_server machine=9 "max_connections = 210" "parallel_setup_cost = 0" \
        "parallel_tuple_cost = 0" "min_parallel_table_scan_size = 0"
    echo 'INSERT INTO t SELECT sleet.next_id() FROM generate_series(1, 100)' >insert.sql
    run 0 pgbench --no-vacuum --client=200 --jobs=2 --transactions=3 --file=insert.sql
    run 0 sql 'SET parallel_leader_participation = off' \
        'EXPLAIN (ANALYZE, VERBOSE) CREATE TABLE minted AS SELECT sleet.next_id() FROM t' \
        'INSERT INTO t TABLE minted'
    contains out "Workers Launched: 2"
    grep -A1 "Parallel Seq Scan" out | grep -q "next_id()" || fail "workers did not mint: $(<out)"
    equal "$(sql 'SELECT count(DISTINCT id), min(id >> 12 & 1023), max(id >> 12 & 1023) FROM t')" \
        "120000|9|9"
}

test_backends_keep_in_place_of_a_stopped_worker_and_start_no_thread() {
    begin
    start_server "machine=9 window=100ms timeout=1m"
    equal "$(machine)" 9
    stopped=$(keeper)
    trap 'kill -CONT "$stopped"; postgresql_stop' EXIT
    kill -STOP "$stopped"
    local insert='INSERT INTO t DEFAULT VALUES' pause='SELECT pg_sleep(0.25)'
    run 0 sql "$insert" "$pause" "$insert" "$pause" "$insert" \
        "SELECT 'threads: ' || count(*) FROM pg_ls_dir('/proc/self/task')"
    equal "$(tail -1 out)" "threads: 1"
    equal "$(ps -o nlwp= -p "$stopped" -p "$(postmaster)" | xargs)" "1 1"
    kill -CONT "$stopped"
    sql "$insert"
    no_duplicates
}

test_the_worker_keeps_an_idle_cluster_and_is_restarted() {
    begin
    start_server "machine=9 window=100ms"
    local first
    first=$(sql 'SELECT sleet.next_id()')
    kill "$(keeper)"
    eventually grep -q 'background worker "sleet keeper".*exit code 1' "$PGHOST/log"
    equal "$(machine)" 9
    eventually keeper
    # With no backend, only the worker can have moved the mark.
    eventually mark_has_passed "$(date -u -d '+ 0.3 seconds' +%FT%T.%3NZ)"
    holds "SELECT sleet.next_id() > $first"
}

# crash_under_load COMMAND...: kills the process that the command names, while four clients insert.
crash_under_load() {
    local rows victim children
    rows=$(sql 'SELECT count(*) FROM t')
    pgbench --no-vacuum --client=4 --time=60 --rate=400 --file=insert.sql >/dev/null 2>&1 &
    eventually holds "SELECT count(*) > $rows + 1000 FROM t"
    victim=$("$@")
    children=$(pgrep --parent "$(postmaster)" | xargs)
    kill -KILL "$victim"
    eventually have_ended "$victim $children"
    wait $! || true
}

test_crashes() {
    begin
    # To wait for so long a window would outlast every limit here.
    start_server "machine=9 window=10m"
    echo 'INSERT INTO t SELECT sleet.next_id() FROM generate_series(1, 50)' >insert.sql
    local above_all='SELECT sleet.next_id() > max(id) FROM t'

    crash_under_load sql "SELECT min(pid) FROM pg_stat_activity WHERE application_name = 'pgbench'"
    eventually pg_isready
    equal "$(sql "$above_all")" t

    crash_under_load keeper
    eventually pg_isready
    equal "$(sql "$above_all")" t

    crash_under_load postmaster
    rm "$PGDATA/postmaster.pid" "$PGHOST"/.s.PGSQL.*.lock # an unreaped process would pass for alive
    postgresql_control start
    equal "$(sql "$above_all")" t
    sql "$(<insert.sql)"
    no_duplicates
}

test_dump_and_restore() {
    begin
    start_server machine=9
    local insert='INSERT INTO t SELECT sleet.next_id() FROM generate_series(1, 5000)'
    sql "$insert" 'CREATE INDEX ON t (sleet.shard(id, 16))' 'CREATE USER clerk' \
        'GRANT ALL ON t TO clerk' 'CREATE DATABASE restored'
    pg_dump --format=custom >dump
    export PGDATABASE=restored
    pg_restore --exit-on-error --dbname=restored dump
    PGUSER=clerk sql "$insert" 'INSERT INTO t DEFAULT VALUES'
    equal "$(sql 'SELECT count(DISTINCT id) FROM t')" 10001
}

test_a_wait_can_be_cancelled_and_ends_at_the_timeout() {
    begin
    local options="machine=1 layout=time:30,machine:2,sequence:4 tick=1h"
    local query='SELECT count(sleet.next_id()) FROM generate_series(1, 100)'
    start_server "$options timeout=2h"
    timeout 60 psql --command="$query" 2>cancelled &
    eventually holds "SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                      WHERE backend_type = 'client backend' AND wait_event = 'Extension'"
    wait $! || true
    contains cancelled "canceling statement due to user request"
    PGOPTIONS="-c statement_timeout=100" refuses "$query" "statement timeout"

    start_server "$options timeout=50ms"
    refuses "$query" "sleet: no ID is available without waiting" "HINT:  Try again"
    refuses 'SELECT sleet.id_time(1::bigint << 40)' "more bits than the layout"
}

# limit_writes BYTES: with 0, every write to a file fails in the worker and the session's backend.
limit_writes() {
    local process
    for process in "$(keeper)" "$(head -1 ids)"; do
        as_server prlimit --pid="$process" --fsize="$1:"
    done
}

test_a_failing_registry_is_named_and_ids_come_again_with_it() {
    begin
    start_server "machine=9 window=100ms timeout=100ms"
    open_session
    eventually session_gets ids '[0-9]\{18\}'
    limit_writes 0
    eventually session_gets errors "ERROR:  sleet: .*registry.*File too large"
    contains errors 'HINT:  Check the registry with "sleet doctor"'
    in_session "DO 'BEGIN RAISE NOTICE ''%'', sleet.metrics(); END'"
    contains errors "sleet_postgresql_ready 0"
    limit_writes 1000000000
    eventually session_gets ids '^again' "'again', "
    close_session
    sed 's/again|//' ids | sort --check --numeric-sort --unique
}

test_wrong_settings_say_what_to_set() {
    begin
    copy_server
    postgresql_control start
    refuses 'SELECT sleet.next_id()' "not preloaded" "HINT:  Add sleet to shared_preload_libraries"
    metrics_say 0 0 "# sleet: the library is not preloaded"
    equal "$(sql 'SELECT sleet.shard(1, 1)')" 0
    postgresql_set "shared_preload_libraries = 'sleet'"

    restarted_with() {
        set_options "$1"
        postgresql_control restart
        refuses 'SELECT sleet.next_id()' "${@:2}"
    }
    restarted_with "" "machine must be given" "HINT:  Correct sleet.options"
    restarted_with "machine=9 layout=twiter" "layout=twiter"
    refuses 'SELECT sleet.id_time(1)' "layout=twiter"
    contains "$PGHOST/log" "WARNING:  sleet: layout=twiter"
    restarted_with "machine=9 share=off" "backends must share"
    restarted_with "machine=9 keeper=thread" "a background worker does that work"
    restarted_with "machine=9 registry=/dev/null/\\377" "/dev/null/?" "HINT:  Check registry"
    refuses "ALTER SYSTEM SET sleet.options = 'machine=32'" "expected a number from 0 to 31"

    sql "ALTER SYSTEM SET sleet.options = 'machine=9 registry=copied share=$segments/copied'"
    postgresql_control restart
    equal "$(machine)" 9
    eventually grep -q "registry lies inside the data directory" "$PGHOST/log"
}

test_backends_mint_where_no_worker_can_start() {
    begin
    start_server machine=9 "max_worker_processes = 0"
    equal "$(machine)" 9
}

# start_standby OPTIONS: of the current server. It has the same settings and registry, but a segment
# of its own, as it would on another host.
start_standby() {
    primary=$PGHOST
    postgresql_home
    as_server pg_basebackup --host="$primary" --pgdata="$PGDATA" --write-recovery-conf \
        --checkpoint=fast --no-sync
    postgresql_set "unix_socket_directories = '$PGHOST'"
    set_options "$1"
    postgresql_control start
}

# promotes_to_another_machine_id OPTIONS
promotes_to_another_machine_id() {
    local first second
    start_server "$1"
    first=$(machine)
    start_standby "$1"
    refuses 'SELECT sleet.next_id()' "during recovery" "HINT:  Connect to the primary"
    holds "SELECT sleet.id_time(0) < now()"
    metrics_say 0 1 "# sleet: cannot mint IDs during recovery"
    ! keeper || fail "a standby runs the worker"
    postgresql_control promote
    second=$(machine)
    ((second != first)) || fail "both mint as machine $first"
    equal "$(PGHOST=$primary machine)" "$first"
    equal "$(sql "SELECT count(*) FROM pg_ls_dir('/proc/self/task') WHERE sleet.next_id() > 0")" 1
}

test_a_promoted_standby_takes_another_machine_id() {
    begin
    promotes_to_another_machine_id machine=auto
}

# promotes_with_a_server MODULE SCRIPT ADDRESS [ARGUMENT]: PLACE in the address is what it prints.
promotes_with_a_server() {
    local modules=("$SLEET_BUILD/lib/libsleet-$1".so*) server
    [[ -e ${modules[0]} ]] || skip "the $1 module is not built"
    cp -P "${modules[@]}" "$(pkg-config --variable=libdir sleet)"
    begin
    server=$(mktemp -d)
    # shellcheck disable=SC2064 # the variables are out of scope by then
    trap "postgresql_stop; bash '$SLEET_SOURCE/$2' stop $server; rm -rf $server" EXIT
    promotes_to_another_machine_id \
        "machine=auto registry=${3/PLACE/$(bash "$SLEET_SOURCE/$2" start "$server" "${@:4}")}"
}

test_a_promoted_standby_takes_another_machine_id_from_etcd() {
    promotes_with_a_server etcd tests/fleet/etcd.sh etcd://PLACE/sleet
}

test_a_promoted_standby_takes_another_machine_id_from_another_cluster() {
    promotes_with_a_server postgresql tests/databases/server.sh \
        postgresql://sleet:s3cr%40t%2F@127.0.0.1:PLACE/postgres postgresql
    lacks "$PGHOST/log" s3cr
}

test_a_promoted_standby_waits_for_a_fixed_machine_id() {
    begin
    start_server "machine=9 window=200ms"
    equal "$(machine)" 9
    start_standby "machine=9 window=200ms"
    postgresql_control promote
    refuses 'SELECT sleet.next_id()' "is held" "HINT:  Stop the holder"
    metrics_say 0 0 "is held"
    local last
    last=$(PGHOST=$primary sql 'SELECT sleet.next_id()')
    postgresql_control stop --mode=immediate --pgdata="$primary/data"
    eventually holds 'SELECT sleet.next_id() > 0'
    holds "SELECT sleet.next_id() > $last"
    equal "$(machine)" 9
}

# promotes_behind_its_primary [restart]: the two have one machine ID, and a registry each.
promotes_behind_its_primary() {
    prepare_steps machine=9
    touch "$PGHOST/step"
    control start
    start_standby "machine=9 registry=$PGHOST/second"
    PGHOST=$primary sql 'INSERT INTO t DEFAULT VALUES' CHECKPOINT
    local position
    position=$(PGHOST=$primary sql 'SELECT pg_current_wal_lsn()')
    eventually holds "SELECT pg_last_wal_replay_lsn() >= '$position'"
    postgresql_control stop --mode=immediate --pgdata="$primary/data"
    [[ ! ${1:-} ]] || postgresql_control "$1"
    postgresql_control promote
    refuses 'SELECT sleet.next_id()' "behind the last commit of its former primary" sleet_not_before
}

test_a_promoted_standby_mints_only_above_the_last_commit() {
    promotes_behind_its_primary
    postgresql_control restart
    refuses 'SELECT sleet.next_id()' "behind the last commit"
    cp "$primary"/{libstepped_clock.so,step} "$PGHOST"
    control restart
    holds 'SELECT sleet.next_id() > max(id) FROM t'
    [[ ! -e $PGDATA/sleet_not_before ]] || fail "the wait's file is still there"
}

test_a_standby_that_has_restarted_waits_too_unless_told_not_to() {
    promotes_behind_its_primary restart
    cat "$SLEET_SOURCE/tests/bindings/samples/not-before-1" >"$PGDATA/sleet_not_before"
    postgresql_control restart
    refuses 'SELECT sleet.next_id()' "behind the last commit"
    rm "$PGDATA/sleet_not_before"
    eventually holds 'SELECT sleet.next_id() > 0'
}

source "$SLEET_SOURCE/tests/bindings/postgresql_layout_cases.sh"
source "$SLEET_SOURCE/tests/bindings/postgresql_accident_cases.sh"

run_tests
