# shellcheck shell=bash
# Accidents to the host under a running server, and neighbours on it. postgresql_test.sh runs these.

insert_some='INSERT INTO t SELECT sleet.next_id() FROM generate_series(1, 50)'

new_connection_mints() {
    sql "$insert_some" 2>/dev/null
}

session_mints() {
    rm -f minted
    in_session "SELECT sleet.next_id() \\g minted"$'\n'
    grep -qs '^[0-9]' minted
}

# At one stroke, as the server may be writing to it.
delete_registry() {
    mv "$SLEET_REGISTRY" "$PGHOST/deleted"
    rm -r "$PGHOST/deleted"
}

# has_one_segment: in all the server's processes together.
has_one_segment() {
    local process
    for process in $(pgrep --parent "$(postmaster)"); do
        grep -so '/segment-[0-9a-f]*' "/proc/$process/maps" || true
    done | sort -u | awk 'END { exit NR != 1 }'
}

# survives_a_deleted_registry OPTIONS: with old connections at work, and new ones at once.
survives_a_deleted_registry() {
    start_server "$1 timeout=10s"
    echo "$insert_some" >insert.sql
    open_session
    session_mints
    pgbench --no-vacuum --client=2 --time=60 --rate=500 --file=insert.sql >/dev/null 2>&1 3>&- &
    local old=$! rows
    eventually holds 'SELECT count(*) > 1000 FROM t'
    # With the worker held, nobody notices the deletion before a new connection has opened.
    stopped=$(keeper)
    trap 'kill -CONT "$stopped"; postgresql_stop' EXIT
    kill -STOP "$stopped"
    delete_registry
    PGOPTIONS="-c statement_timeout=3s" sql "${insert_some/50/20000}" 2>/dev/null || true
    kill -CONT "$stopped"
    rows=$(sql 'SELECT count(*) FROM t')
    eventually eval "new_connection_mints || holds 'SELECT count(*) > $rows FROM t'"
    no_duplicates

    # Whichever side had the machine ID, all mint once the old connections have ended or moved.
    kill "$old" 2>/dev/null || true
    wait "$old" || true
    eventually new_connection_mints
    eventually eval 'session_mints && has_one_segment'
    close_session
    no_duplicates
}

test_a_deleted_registry() {
    begin
    survives_a_deleted_registry "machine=9 window=2s tick=20ms"
}

test_a_deleted_registry_with_an_automatic_machine_id() {
    begin
    survives_a_deleted_registry "machine=auto window=400ms"
}

# The worker has long since claimed in the new registry when the first connection comes.
test_a_registry_deleted_while_all_is_quiet() {
    begin
    start_server "machine=9 window=200ms timeout=1m open_timeout=1m"
    open_session
    in_session "$insert_some"
    delete_registry
    eventually test -e "$SLEET_REGISTRY/machine-0-9"
    sql "$insert_some"
    eventually eval 'session_mints && has_one_segment'
    equal "$(<errors)" ""
    close_session
    no_duplicates
}

test_a_record_moved_away_and_back_beside_an_idle_connection() {
    begin
    start_server "machine=9 window=200ms timeout=200ms"
    local record=$SLEET_REGISTRY/machine-0-9
    open_session
    in_session "$insert_some"
    mv "$record" "$PGHOST/away"
    eventually test -e "$record" # the worker has noticed, and made another
    eventually new_connection_mints
    mv "$PGHOST/away" "$record"
    # Past all that was written to the other record, with the session still idle.
    eventually mark_has_passed "$(date -u -d '+ 0.5 seconds' +%FT%T.%3NZ)"
    eventually new_connection_mints
    eventually session_mints
    close_session
    no_duplicates
}

test_a_deleted_segment_says_to_restart() {
    begin
    local machine
    for machine in 9 auto; do
        start_server "machine=$machine window=200ms"
        open_session
        in_session "$insert_some"
        rm -r "${segments:?}/${PGHOST##*.}"
        refuses "$insert_some" "shared memory file has been deleted" "HINT:  Restart the server" \
            RemoveIPC=no
        metrics_say 0 0 "has been deleted"
        session_mints
        close_session
        postgresql_control restart
        sql "$insert_some"
        no_duplicates
    done
}

# The clock of a server that `control` starts is an hour ahead while $PGHOST/step exists.
prepare_steps() {
    begin
    copy_server
    set_options "$1"
    postgresql_set "shared_preload_libraries = 'sleet'"
    cp "$SLEET_BUILD/lib/libstepped_clock.so" "$PGHOST"
}

control() {
    LD_PRELOAD=$PGHOST/libstepped_clock.so SLEET_TEST_STEP=$PGHOST/step postgresql_control "$1"
}

test_the_hint_works_after_a_clock_that_was_wrong_from_the_start() {
    prepare_steps "machine=9"
    touch "$PGHOST/step"
    control start
    sql "$insert_some"
    rm "$PGHOST/step"
    control restart
    refuses "$insert_some" "A clock was far ahead" "machine=auto in sleet.options"
    set_options "machine=auto"
    control restart
    holds "SELECT sleet.id_time(sleet.next_id()) < now() + '1 minute'"
}

test_a_step_forward_past_max_skew_takes_a_restart() {
    prepare_steps "machine=9 max_skew=1s window=200ms timeout=300ms"
    control start
    sql "$insert_some"

    touch "$PGHOST/step"
    eventually holds "SELECT sleet.metrics() ~ 'sleet_stalled\\S+ 1'"
    # A stream may finish the tick that it is in.
    for _ in 1 2 3; do
        refuses 'SELECT count(sleet.next_id()) FROM generate_series(1, 5000)' max_skew \
            "restart the server"
    done
    metrics_say 0 0 sleet_stalled
    control restart
    holds "SELECT sleet.id_time(sleet.next_id()) > '$(date -u -d '+ 30 seconds' +%FT%TZ)'"
}

as_neighbour() {
    env --chdir=/ setpriv --reuid=daemon --regid="$(id -g daemon)" --groups="$postgresql_group" "$@"
}

# shares_with_a_neighbour FIRST: the `server` or the `neighbour` makes the files.
shares_with_a_neighbour() {
    copy_server
    chmod 755 "$PGHOST"
    local shm=$segments/${PGHOST##*.}
    example postgresql sh 2 | sed "s|-g sleet|-g $postgresql_group|; s|/var/lib|$PGHOST|;
                                   s|/dev/shm/sleet-shared|$shm|" | bash -e
    local options=("registry=$PGHOST/sleet-shared" "share=$shm" machine=9)
    postgresql_set "shared_preload_libraries = 'sleet'" "sleet.options = '${options[*]}'"
    neighbour_mints() {
        (umask 077 && sleet_as as_neighbour next -n 5000 "${options[@]/#/--}") >>"$PGHOST/theirs"
    }
    [[ $1 == server ]] || neighbour_mints
    postgresql_control start
    sql "$insert_some"
    neighbour_mints
    sql "$insert_some" "\\copy t FROM $PGHOST/theirs"
    no_duplicates
    equal "$(sql 'SELECT DISTINCT sleet.id_machine(id) FROM t')" 9
    run 0 sleet_as as_neighbour nodes --registry "$PGHOST/sleet-shared"
    contains out held
    lacks out damaged
}

test_sharing_with_another_user() {
    ((EUID == 0)) || skip "only root can be two users"
    begin
    postgresql_group=$(getent group users | cut -d: -f3)
    shares_with_a_neighbour server
    shares_with_a_neighbour neighbour
}
