#!/usr/bin/env bash
# A throw-away PostgreSQL or Redis on free loopback ports, for tests only. Its user is sleet, with
# the password s3cr@t/, and DIRECTORY/ca.pem vouches for it. Member 0 is the primary.
#
#   server.sh start DIRECTORY postgresql|redis    prints its port, and Redis's port for TLS
#   server.sh follow DIRECTORY                    starts member 1, a standby or replica; prints its port
#   server.sh detach DIRECTORY                    member 1 gets no more writes
#   server.sh promote DIRECTORY                   member 1 becomes a primary
#   server.sh pool DIRECTORY                      starts PgBouncer in transaction mode; prints its port
#   server.sh other DIRECTORY FLAG...             starts another Redis; prints its port
#   server.sh call DIRECTORY MEMBER WORD...       runs SQL, or a command of Redis, with all rights
#   server.sh kill|revive DIRECTORY MEMBER
#   server.sh stop DIRECTORY
set -euo pipefail

source "$(dirname "$0")/../fleet/support/servers.sh"
PATH=$PATH:$(pg_config --bindir):/usr/sbin
password=s3cr@t/

# PostgreSQL and PgBouncer refuse to run as root.
as_server=(env --chdir=/)
((EUID != 0)) || as_server+=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)

give_to_server() {
    ((EUID != 0)) || chown -R nobody "$@"
}

# Judged by the member's own log: a port that we lost to a stranger is never spoken to.
revive() {
    launch env "$directory/$1"
    local deadline=$((SECONDS + 90))
    until grep -qE '[Rr]eady to accept|process up|Sentinel ID' "$1.log"; do
        is_running "$(<"$1.pid")" || die "it did not start: $(tail -n 5 "$1.log")"
        ((SECONDS < deadline)) || die "it is not ready: $(tail -n 5 "$1.log")"
        sleep 0.02
    done
}

# run MEMBER PORT WORD...
run() {
    echo "$2" >"$1.port"
    printf '%s\n' "${as_server[@]:1}" "${@:3}" >"$1.flags"
    revive "$1"
    echo "$2"
}

run_postgresql() {
    local port
    port=$(free_port)
    run "$1" "$port" postgres -D "$directory/$1.data" -p "$port" -k "$directory" -h 127.0.0.1 \
        -c fsync=off -c shared_buffers=16MB -c max_connections=300 -c ssl=on \
        -c dynamic_shared_memory_type=mmap -c "ssl_cert_file=$directory/ca.pem" \
        -c "ssl_key_file=$directory/key.pem"
}

# A Sentinel needs a file that it can write.
run_redis() {
    local port
    port=$(free_port)
    mkdir -p "$1.data"
    touch "$1.data/conf"
    give_to_server "$1.data"
    run "$1" "$port" "$(command -v redis-server)" "$directory/$1.data/conf" "${@:2}" --port "$port" \
        --bind 127.0.0.1 --dir "$directory/$1.data" --set-proc-title no
}

call() {
    if [[ $kind == postgresql ]]; then
        psql -XqAt -v ON_ERROR_STOP=1 -h "$directory" -p "$(<"$1.port")" -U postgres -d postgres \
            "${@:2:$#-2}" -c "${!#}"
    else
        redis-cli -e -p "$(<"$1.port")" --no-auth-warning -a admin "${@:2}"
    fi
}

# No persistence, and the least rights that the manual gives.
redis_flags=(--save '' --requirepass admin --masterauth admin --repl-diskless-sync-delay 0 --user sleet on
    ">$password" '~sleet:*' +eval +info +time +hget +hgetall +hset +select)

start() {
    echo "$kind" >kind
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=test \
        -addext subjectAltName=IP:127.0.0.1,DNS:server.test -keyout key.pem -out ca.pem 2>/dev/null
    cat ca.pem key.pem >both.pem
    give_to_server .
    if [[ $kind == postgresql ]]; then
        "${as_server[@]}" initdb -D "$directory/0.data" --no-sync -U postgres --locale=C -E UTF8 \
            --auth-local=trust --auth-host=scram-sha-256 >/dev/null
        run_postgresql 0
        call 0 "CREATE USER sleet PASSWORD '$password'; GRANT CREATE ON SCHEMA public TO sleet"
    else
        local tls_port
        tls_port=$(free_port)
        run_redis 0 "${redis_flags[@]}" --tls-port "$tls_port" --tls-cert-file "$directory/ca.pem" \
            --tls-key-file "$directory/key.pem" --tls-ca-cert-file "$directory/ca.pem"
        echo "$tls_port"
    fi
}

follow() {
    if [[ $kind == postgresql ]]; then
        "${as_server[@]}" pg_basebackup -D "$directory/1.data" -h "$directory" -p "$(<0.port)" \
            -U postgres --write-recovery-conf --checkpoint=fast --no-sync
        run_postgresql 1
        until [[ $(call 0 'SELECT state FROM pg_stat_replication') == streaming ]]; do sleep 0.05; done
    else
        run_redis 1 "${redis_flags[@]}" --replicaof 127.0.0.1 "$(<0.port)"
        until [[ $(call 1 INFO) == *master_link_status:up* ]]; do sleep 0.05; done
    fi
}

detach() {
    if [[ $kind == postgresql ]]; then
        call 1 -c "ALTER SYSTEM SET primary_conninfo = ''" 'SELECT pg_reload_conf()'
        until [[ -z $(call 1 'SELECT pid FROM pg_stat_wal_receiver') ]]; do sleep 0.05; done
    else
        call 1 CONFIG SET masterauth wrong
        call 1 CLIENT KILL TYPE master
    fi
}

pool() {
    local port
    port=$(free_port)
    echo "\"sleet\" \"$password\"" >users
    printf '%s\n' '[databases]' "* = host=127.0.0.1 port=$(<0.port)" '[pgbouncer]' \
        listen_addr=127.0.0.1 "listen_port=$port" unix_socket_dir= pool_mode=transaction \
        default_pool_size=3 server_round_robin=1 max_client_conn=2000 auth_type=scram-sha-256 \
        "auth_file=$directory/users" >pool.data
    run pool "$port" "$(command -v pgbouncer)" "$directory/pool.data"
}

# SIGKILL alone would leave PostgreSQL's shared memory behind.
end() {
    if [[ $kind == postgresql && -e $1.pid && -e $1.data/postmaster.pid ]]; then
        "${as_server[@]}" pg_ctl stop -s -D "$directory/$1.data" -m immediate || true
    fi
    end_server "$directory/$1"
}

(($# >= 2)) || die "usage: see the top of $0"
action=$1
directory=$(realpath -m "$2")
shift 2
mkdir -p "$directory"
cd "$directory"
if [[ $action == start ]]; then kind=$1; else kind=$(<kind); fi
case $action in
start | follow | detach | pool | call | revive) "$action" "$@" ;;
promote) if [[ $kind == redis ]]; then call 1 REPLICAOF NO ONE; else call 1 'SELECT pg_promote()'; fi ;;
other) run_redis "other$$" "$@" ;;
kill) end "$1" ;;
stop) for file in *.pid; do end "${file%.pid}"; done ;;
*) die "unknown action $action" ;;
esac
