# shellcheck shell=bash
# Running a throw-away server. A SERVER is the start of its files' paths: SERVER.flags has one flag
# a line, one of which names SERVER.data; SERVER.log and SERVER.pid are written.

PATH=$PATH:$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../../build/tools/bin

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Below the range from which the kernel gives ports to outgoing connections.
free_port() {
    local number
    while number=$((20000 + RANDOM % 12000)); do
        grep -qsF "$(printf ':%04X ' "$number")" /proc/net/tcp /proc/net/tcp6 || break
    done
    echo "$number"
}

# An ended process that nobody has reaped yet does not count.
is_running() {
    grep -qs '^State:.[^ZX]' "/proc/$1/status"
}

supervise() {
    local flags pid
    mapfile -t flags <"$2.flags"
    "$1" "${flags[@]}" &
    pid=$!
    echo "$pid" >"$2.pid"
    while is_running "$pid"; do
        is_running "${SLEET_TEST_OWNER:-$pid}" || kill -KILL "$pid"
        sleep 0.5
    done
}

# launch PROGRAM SERVER: it ends with the process $SLEET_TEST_OWNER, if that is set.
launch() {
    rm -f "$2.pid"
    supervise "$1" "$2" >"$2.log" 2>&1 </dev/null &
    until [[ -s $2.pid ]]; do sleep 0.01; done
}

# end_server SERVER. The check of the command line spares a stranger who has been given its pid.
end_server() {
    local pid
    [[ -e $1.pid ]] || return 0
    pid=$(<"$1.pid")
    rm "$1.pid"
    grep -qsaF -- "$1.data" "/proc/$pid/cmdline" || return 0
    kill -KILL "$pid"
    while is_running "$pid"; do sleep 0.01; done
}
