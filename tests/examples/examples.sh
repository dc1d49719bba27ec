#!/usr/bin/env bash
# Runs the programs of docs/examples, and checks what they print.
source "$SLEET_SOURCE/tests/support/script.sh"

# The datacenter:machine pairs among the IDs on standard input.
nodes_of() {
    local id
    while read -r id; do
        echo "$((id >> 17 & 31)):$((id >> 12 & 31))"
    done | sort -u | xargs
}

rising() {
    sort --check --numeric-sort --unique || fail "IDs do not rise (line ${BASH_LINENO[0]})"
}

# prints_fresh_ids COUNT NODE COMMAND...
prints_fresh_ids() {
    local start=$EPOCHSECONDS minted
    run 0 "${@:3}"
    equal "$(wc -l <out)" "$1"
    equal "$(nodes_of <out)" "$2"
    rising <out
    minted=$(((($(head -1 out) >> 22) + 1288834974657) / 1000))
    ((minted >= start - 1 && minted <= EPOCHSECONDS + 1)) || fail "the ID is of Unix time $minted"
}

wraps_a_generator() {
    prints_fresh_ids 5 3:9 "$@"
    prints_fresh_ids 5 0:7 "$@" machine=7
    run 1 "$@" machine=99
    contains err "machine=99: expected a number from 0 to 31"
}

test_smallest() {
    prints_fresh_ids 1 3:9 example_smallest
    SLEET_REGISTRY=/dev/null/registry run 1 example_smallest
    contains err /dev/null/registry
}

# Other programs of this user's have segments in the same directory, so a member shows which is ours.
remove_segment() {
    local segment
    coproc member { exec sleet next -n 1000000000000 --share host "$@"; }
    # shellcheck disable=SC2154 # coproc sets it
    local pid=$member_PID
    read -r -u "${member[0]}"
    segment=$(grep -m1 -o '/dev/shm/.*/segment-.*' "/proc/$pid/maps")
    kill -KILL "$pid"
    wait "$pid" 2>/dev/null || true
    rm "$segment"
}

# ThreadSanitizer lets no child of a threaded process start a thread, such as a keeper.
[[ $SLEET_SANITIZE == *thread* ]] || test_prefork() {
    local request reply
    run 0 example_prefork
    remove_segment --machine 9
    equal "$(awk '{print $2; print $6}' out | sort -u | wc -l)" 2000
    equal "$(awk '{print $2; print $6}' out | nodes_of)" 0:9
    equal "$(awk '{print $4}' out | sort -u | xargs)" "0 1 2 3"
    while read -r _ request _ _ _ reply; do
        ((reply > request)) || fail "$reply sorts before its request $request"
    done <out
}

test_raii() {
    wraps_a_generator example_raii
}

# ThreadSanitizer cannot see the barriers in ck_ring's assembly, and reports every message.
[[ $SLEET_SANITIZE == *thread* ]] || test_gateway() {
    local order acknowledgement
    run 0 example_gateway
    equal "$(awk '{print $4; print $8}' out | sort -u | wc -l)" 20000
    awk '{print $8}' out | rising
    for session in 0 1; do
        awk -v session="$session" '$2 == session {print $4}' out >orders
        equal "$(wc -l <orders)" 5000
        rising <orders
    done
    while read -r _ _ _ order _ _ _ acknowledgement; do
        ((acknowledgement > order)) || fail "$acknowledgement sorts before its order $order"
    done <out
}

test_messaging() {
    run 0 example_messaging
    equal "$(awk '{print $4}' out | sort -u | wc -l)" 10000
    for channel in {0..9}; do
        awk -v channel="$channel" '$2 == channel' out >log
        equal "$(awk '{print $6}' log | sort -u | xargs)" "0 1 2 3"
        awk '{print $4}' log | rising
    done
}

test_coroutine() {
    prints_fresh_ids 200 3:9 example_coroutine
}

run_tests
