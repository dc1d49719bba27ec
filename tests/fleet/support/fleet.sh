# shellcheck shell=bash
# What the fleet's script tests share.
source "$SLEET_SOURCE/tests/support/script.sh"

PATH=$PATH:$SLEET_SOURCE/build/tools/bin
export SLEET_TEST_OWNER=$$

etcd_script() {
    bash "$SLEET_SOURCE/tests/fleet/etcd.sh" "$@"
}

database_script() {
    bash "$SLEET_SOURCE/tests/databases/server.sh" "$@"
}

# nodes_show FILTER [FLAG...]: whether a line of `sleet nodes --json` passes a jq filter.
nodes_show() {
    sleet nodes --json "${@:2}" | jq -es "any(.[]; $1)"
}

# hold FLAG...: opens a generator and leaves it blocked on its output, until let_go.
hold() {
    mkfifo held.ids
    sleet next -n 1000000000000 "$@" >held.ids 2>held.err &
    holder=$!
    exec {held}<held.ids
    read -r -u "$held" || fail "no generator: $(<held.err)"
}

let_go() {
    exec {held}<&-
    wait "$holder" || fail "the generator ended with $?: $(<held.err)"
}

# example PAGE HEADING: prints the first shell block under that heading of docs/PAGE.md.
example() {
    awk -v heading="## $2" '$0 == heading { found = 1 } inside && /^```/ { exit }
        inside { print } found && /^```sh/ { inside = 1 } END { exit !inside }' \
        "$SLEET_SOURCE/docs/$1.md"
}
