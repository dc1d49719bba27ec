#!/usr/bin/env bash
# Runs the release's own tests of its commands: on those commands with this `library` under them,
# or on these `commands`.
# shellcheck source=tests/compatibility/release.sh
source "$SLEET_SOURCE/tests/compatibility/release.sh"

programs=$SLEET_BUILD
[[ $1 == commands ]] || programs=$release/build
export LD_LIBRARY_PATH=$SLEET_BUILD/lib

# released SCRIPT [ARGUMENT]
released() {
    SLEET_SOURCE=$release SLEET_BUILD=$programs SLEET_TEST_FILTER='' bash "$release/tests/$1" "${@:2}"
}

test_this_library_is_loaded() {
    run 0 ldd "$programs/bin/sleet"
    contains out "=> $SLEET_BUILD/lib/libsleet.so.0 "
}

test_minting() {
    released core/commands.sh
}

test_reading_ids() {
    released ids/commands.sh
}

test_operating_a_directory() {
    released fleet/commands_test.sh directory
}

# The commands are the same for every registry, and only the library differs.
if [[ $1 == library ]]; then
    test_operating_etcd() {
        released fleet/commands_test.sh etcd
    }
fi

test_stress() {
    run 0 "$programs/bin/sleet-stress" --seconds 0.5 --call mixed --min-rate 0 --tolerance 60000
}

run_tests
