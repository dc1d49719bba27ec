#!/usr/bin/env bash
# run.sh PROGRAM SECONDS: scores every alternative, as a line of JSON each. It starts two MariaDB
# servers of its own, with no network, and stops them again.
set -euo pipefail

program=${1:?the path of sleet-alternatives}
seconds=${2:?how long each alternative runs}
PATH=$PATH:/usr/sbin:/usr/libexec
scratch=$(mktemp -d)
servers=() launcher=()

clean_up() {
    if ((${#servers[@]})); then
        kill "${servers[@]}" 2>/dev/null || true
        wait "${servers[@]}" || true
    fi
    rm -rf "$scratch"
}
trap clean_up EXIT

# start_server NAME. With no grant tables an empty directory will do; $scratch is ours alone.
start_server() {
    local home=$scratch/$1 try
    mkdir -p "$home/data"
    mariadbd --no-defaults --datadir="$home/data" --socket="$home/socket" --pid-file="$home/pid" \
        --tmpdir="$home" --skip-networking --skip-grant-tables --user="$(id -un)" \
        >"$home/log" 2>&1 &
    servers+=($!)
    for ((try = 0; try < 600; try++)); do
        grep -qs 'ready for connections' "$home/log" && return
        kill -0 "${servers[-1]}" 2>/dev/null || break
        sleep 0.1
    done
    echo "error: MariaDB did not start: $(tail -n 20 "$home/log")" >&2
    exit 1
}

# score NAME KIND [OPERAND...]
score() {
    local result
    result=$("${launcher[@]}" "$program" "$seconds" "${@:2}")
    echo "{\"name\":\"$1\",\"score\":$result}"
}

score "sleet" sleet "machine=auto registry='$scratch/registry'"
score "UUIDv4" uuid4

# libuuid's state file and uuidd's socket have fixed paths. In a mount namespace it gets a file of
# its own, and leaves the host's daemon alone.
mkdir -p "$scratch/lib/libuuid"
# shellcheck disable=SC2016 # for the inner shell
launcher=(unshare --map-root-user --mount sh -c
    'mount --bind "$0" /var/lib && mount -t tmpfs none /run && exec "$@"' "$scratch/lib")
if "${launcher[@]}" true; then
    score "UUIDv1, time-based" uuid1
else
    echo "UUIDv1 is left out: it needs a mount namespace" >&2
fi
launcher=()

start_server first
start_server second
for engine in InnoDB MyISAM; do
    score "ticket server, $engine" ticket $engine "$scratch/first/socket"
    score "two masters, $engine" masters $engine "$scratch/first/socket" "$scratch/second/socket"
done
