#!/usr/bin/env bash
# Generators of the release (`old`) and of today (`new`, and `shared` with the option share) on one
# registry: a `directory`, or `etcd`.
# shellcheck source=tests/compatibility/release.sh
source "$SLEET_SOURCE/tests/compatibility/release.sh"

prepare_registries "$1"

# `hold` must know the process's own ID, so these are commands on a PATH, and not functions.
shared=$cluster/shared
mkdir "$shared"
cat >"$shared/sleet" <<END
#!/bin/sh
exec "$new/sleet" "\$@" --share "$segments"
END
chmod +x "$shared/sleet"

# agreed NAME: a field on which both releases must agree.
agreed() {
    field "$1" >old.field
    "$new/sleet" nodes --json --machine 9 | jq -r ".$1" | diff old.field - >&2 && cat old.field
}

# excludes HOLDER OTHER
excludes() {
    use_registry
    PATH=$1:$PATH hold --machine 9 --label holder
    equal "$(agreed state)" held
    run 1 "$2/sleet" next --machine 9 --open-timeout 0
    contains err held
    contains err holder
    let_go
}

# passes_over HOLDER OTHER
passes_over() {
    use_registry
    PATH=$1:$PATH hold
    run 0 "$2/sleet" next
    equal "$("$old/sleet" decode --json "$(<out)" | jq .machine)" 1
    let_go
}

# leaves_a_mark FIRST SECOND: the first is killed, with its mark ahead of the clock.
leaves_a_mark() {
    use_registry
    PATH=$1:$PATH hold --machine 9 --window 2s
    kill -KILL "$holder"
    wait "$holder" 2>/dev/null || true
    local mark
    mark=$(agreed mark_ms)
    run 0 "$2/sleet" next --machine 9 --open-timeout 60s
    (($(unix_ms_of "$(<out)") > mark)) || fail "$(<out) is not above the mark $mark"
}

# take_turns GENERATOR...: each closes, and the next must go on above it.
take_turns() {
    use_registry
    local generator
    for generator in "$@"; do
        "$generator/sleet" next --machine 9 -n 10000 --window 1s --open-timeout 60s
    done >ids
    equal "$(wc -l <ids)" $(($# * 10000))
    sort --check --numeric-sort --unique ids
}

# reserves_for KEEPER OTHER
reserves_for() {
    use_registry
    run 0 "$1/sleet" nodes --reserve 9 --label legacy
    run 1 "$2/sleet" next --machine 9
    contains err legacy
}

test_shared_does_share() {
    use_registry
    PATH=$shared:$PATH hold --machine 9
    run 0 "$shared/sleet" next --machine 9
    let_go
}

test_old_excludes_new() { excludes "$old" "$new"; }
test_new_excludes_old() { excludes "$new" "$old"; }
test_old_excludes_shared() { excludes "$old" "$shared"; }
test_shared_excludes_old() { excludes "$shared" "$old"; }

test_auto_passes_over_old() { passes_over "$old" "$new"; }
test_auto_passes_over_new() { passes_over "$new" "$old"; }
test_auto_passes_over_shared() { passes_over "$shared" "$old"; }

test_new_honours_old_mark() { leaves_a_mark "$old" "$new"; }
test_old_honours_new_mark() { leaves_a_mark "$new" "$old"; }
test_shared_honours_old_mark() { leaves_a_mark "$old" "$shared"; }
test_old_honours_shared_mark() { leaves_a_mark "$shared" "$old"; }

test_old_and_new_take_turns() { take_turns "$old" "$new" "$old" "$new"; }
# The second member finds the first one's segment, and a claim made in between.
test_old_and_shared_take_turns() { take_turns "$shared" "$old" "$shared"; }

test_new_honours_old_reservation() { reserves_for "$old" "$new"; }
test_old_honours_new_reservation() { reserves_for "$new" "$old"; }

run_tests
