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
    SLEET_SOURCE=$release SLEET_BUILD=$programs SLEET_TEST_FILTER='' bash "$@"
}

test_this_library_is_loaded() {
    run 0 ldd "$programs/bin/sleet"
    contains out "=> $SLEET_BUILD/lib/libsleet.so.0 "
}

test_minting() {
    # The one intended change since 0.1: above 32 lanes, sleet info lists them only with --lanes.
    local change=
    [[ $programs != "$SLEET_BUILD" || $version != 0.1 ]] ||
        change='/core:96/s/run 0 sleet info$/& --lanes/'
    sed "$change" "$release/tests/core/commands.sh" >commands.sh
    released "$PWD/commands.sh"
}

test_reading_ids() {
    released "$release/tests/ids/commands.sh"
}

test_operating_a_directory() {
    released "$release/tests/fleet/commands_test.sh" directory
}

# The commands are the same for every registry, and only the library differs.
if [[ $1 == library ]]; then
    test_operating_etcd() {
        released "$release/tests/fleet/commands_test.sh" etcd
    }
fi

test_stress() {
    run 0 "$programs/bin/sleet-stress" --seconds 0.5 --call mixed --min-rate 0 --tolerance 60000
}

run_tests
