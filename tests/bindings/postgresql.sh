# shellcheck shell=bash
# A scratch PostgreSQL server for script tests, on a Unix socket and no port. Source it after
# tests/support/script.sh:
#
#     trap postgresql_stop EXIT
#     postgresql_start "max_connections = 20"
#     psql -Atc 'SELECT 1'
#
# $PG_CONFIG chooses among several installations.

# None of the caller's settings may lead a client to another server.
unset "${!PGHOST@}" "${!PGSERVICE@}" PGPORT PGDATA PGOPTIONS
export PGHOST=/nonexistent PGUSER=postgres PGDATABASE=postgres PSQLRC=/dev/null
PATH=$("${PG_CONFIG:-pg_config}" --bindir):$PATH
postgresql_homes=()

# as_server COMMAND...: as the server's user. PostgreSQL refuses to run as root. The user is also
# in the group whose number is $postgresql_group.
as_server() {
    if ((EUID == 0)); then
        env --chdir=/ setpriv --reuid=nobody --regid="$(id -g nobody)" \
            --groups="${postgresql_group:-$(id -g nobody)}" "$@"
    else
        "$@"
    fi
}

# Makes a directory for one more server, and points PGHOST and PGDATA at it. Its log is $PGHOST/log.
postgresql_home() {
    # Not under $TMPDIR: a socket's path must be short, and open to the server's user.
    PGHOST=$(mktemp -d /tmp/sleet-postgresql.XXXXXX)
    export PGDATA=$PGHOST/data
    postgresql_homes+=("$PGHOST")
    ((EUID != 0)) || chown nobody "$PGHOST"
}

# postgresql_set SETTING...: lines for postgresql.conf. The last value counts.
postgresql_set() {
    printf '%s\n' "$@" >>"$PGDATA/postgresql.conf"
}

# postgresql_create [SETTING...]
postgresql_create() {
    postgresql_home
    as_server initdb --no-sync --auth=trust --username=postgres --locale=C --encoding=UTF8 >/dev/null
    postgresql_set "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" "fsync = off" \
        "timezone = UTC" "$@"
}

# postgresql_control start|stop|restart|promote [FLAG...]
postgresql_control() {
    as_server pg_ctl --silent --wait --log="$PGHOST/log" "$@" </dev/null ||
        fail "pg_ctl $*: $(tail -n 20 "$PGHOST/log")"
}

# postgresql_start [SETTING...]: a new cluster.
postgresql_start() {
    postgresql_create "$@"
    postgresql_control start
}

# Stops and removes every server that this shell has made.
postgresql_stop() {
    local home
    for home in "${postgresql_homes[@]}"; do
        as_server pg_ctl stop --silent --mode=immediate --pgdata="$home/data" 2>/dev/null || true
    done
    rm -rf "${postgresql_homes[@]}"
    postgresql_homes=()
}
