#!/usr/bin/env bash
# A throw-away etcd on free loopback ports. It never syncs to disk: for tests only.
#
#   etcd.sh start DIRECTORY [MEMBERS [ETCD_FLAG...]]   prints host:port[,host:port...]
#   etcd.sh stop DIRECTORY
#   etcd.sh kill DIRECTORY MEMBER                      members count from 0
#   etcd.sh revive DIRECTORY MEMBER
#   etcd.sh leader DIRECTORY                           prints the leading member
#   etcd.sh call DIRECTORY PATH JSON [CURL_FLAG...]    posts to /v3/PATH on member 0
#
# $SLEET_TEST_ETCD names the binary. With --cert-file among the flags, clients must use TLS. The
# members end with the process $SLEET_TEST_OWNER, if that is set, so a crashed test leaves none.
set -euo pipefail

source "$(dirname "$0")/support/servers.sh"
etcd=${SLEET_TEST_ETCD:-etcd}

# Judged by the members' own logs: a port that we lost to a stranger is never spoken to.
await() {
    local index ready deadline=$((SECONDS + 90))
    while ((SECONDS < deadline)); do
        ready=0
        for index in "$@"; do
            is_running "$(<"$directory/$index.pid")" || return 1
            if grep -qE 'serving (insecure )?client (requests|traffic)' "$directory/$index.log"; then
                ready=$((ready + 1))
            fi
        done
        ((ready < $#)) || return 0
        sleep 0.05
    done
    return 1
}

stop() {
    local file
    for file in "$directory"/*.pid; do
        [[ ! -e $file ]] || end_server "${file%.pid}"
    done
}

plan() {
    local members=$1 scheme=http index clients=() peers=() cluster=""
    shift
    [[ $* != *--cert-file* ]] || scheme=https
    for ((index = 0; index < members; index++)); do
        clients+=("127.0.0.1:$(free_port)")
        peers+=("http://127.0.0.1:$(free_port)")
        cluster+=${cluster:+,}member$index=${peers[index]}
    done
    for ((index = 0; index < members; index++)); do
        rm -rf "$directory/$index.data"
        echo "$scheme://${clients[index]}" >"$directory/$index.url"
        printf '%s\n' --name "member$index" --data-dir "$directory/$index.data" \
            --listen-client-urls "$scheme://${clients[index]}" \
            --advertise-client-urls "$scheme://${clients[index]}" \
            --listen-peer-urls "${peers[index]}" --initial-advertise-peer-urls "${peers[index]}" \
            --initial-cluster "$cluster" \
            --unsafe-no-fsync "$@" >"$directory/$index.flags"
    done
    (IFS=, && echo "${clients[*]}")
}

start() {
    local members=${1:-1} endpoints index indexes
    command -v "$etcd" >/dev/null || die "no $etcd: run scripts/test-tools.sh, or set SLEET_TEST_ETCD"
    mapfile -t indexes < <(seq 0 $((members - 1)))
    # Another program may take a port before etcd does.
    for _ in 1 2 3; do
        endpoints=$(plan "$members" "${@:2}")
        for index in "${indexes[@]}"; do launch "$etcd" "$directory/$index"; done
        if await "${indexes[@]}"; then
            echo "$endpoints"
            return
        fi
        stop
    done
    die "etcd did not start: $(tail -n 5 "$directory"/*.log)"
}

post() {
    curl -q --silent --show-error --noproxy '*' --max-time 60 --data "$3" "${@:4}" \
        "$(<"$directory/$1.url")/v3/$2"
}

leader() {
    local file index deadline=$((SECONDS + 60))
    while ((SECONDS < deadline)); do
        for file in "$directory"/*.pid; do
            index=$(basename "$file" .pid)
            if post "$index" maintenance/status '{}' |
                jq -e '.leader and .leader == .header.member_id' >/dev/null; then
                echo "$index"
                return
            fi
        done
        sleep 0.1
    done
    die "no member leads"
}

(($# >= 2)) || die "usage: etcd.sh start|stop|kill|revive|leader|call DIRECTORY ..."
action=$1
directory=$(realpath -m "$2")
shift 2
case $action in
start) mkdir -p "$directory" && start "$@" ;;
stop) stop ;;
kill) end_server "$directory/$1" ;;
revive) launch "$etcd" "$directory/$1" && await "$1" ;;
leader) leader ;;
call) post 0 "$@" ;;
*) die "unknown action $action" ;;
esac
