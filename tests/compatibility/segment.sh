#!/usr/bin/env bash
# Members of the release (`old`) and of today (`new`) on one segment, whose registry is a
# `directory`, or `etcd`. `stream` is a new member that makes the inline stream call.
# shellcheck source=tests/compatibility/release.sh
source "$SLEET_SOURCE/tests/compatibility/release.sh"

prepare_registries "$1"
window=500ms
[[ $1 != etcd ]] || window=3s
options="share=$segments machine=9 window=$window timeout=60s open_timeout=60s"

# build_member NAME SOURCE_TREE BUILD_TREE [COMPILER_FLAG...]
build_member() {
    cc -O1 -D_GNU_SOURCE -I "$2/core/include" "${@:4}" "$SLEET_SOURCE/tests/support/member.c" \
        -o "$cluster/$1" -L "$3/lib" -lsleet -Wl,-rpath,"$3/lib"
}
build_member old "$release" "$release/build"
build_member new "$SLEET_SOURCE" "$SLEET_BUILD"
build_member stream "$SLEET_SOURCE" "$SLEET_BUILD" -include sleet_inline.h \
    -D'NEXT(gen)=sleet_stream_next_inline(gen, sleet_stream_for(gen, 0))'

declare -A pids

# join NAME PROGRAM [OPTION]: returns once the member has minted. It dies with the test.
join() {
    "$cluster/$2" "$options ${3:-}" >"$1.ids" 2>>errors &
    pids[$1]=$!
    eventually has_spoken "$1"
    equal "$(<errors)" ""
}

has_spoken() {
    [[ -s $1.ids || -s errors ]]
}

# end SIGNAL NAME
end() {
    kill "-$1" "${pids[$2]}"
    wait "${pids[$2]}" 2>/dev/null || [[ $1 == KILL ]]
}

is_past() {
    (($(unix_ms_of "$(tail -n 2 "$1.ids" | head -n 1)") > $2))
}

# passes_the_mark NAME...: so some member has extended it.
passes_the_mark() {
    local mark name
    mark=$(field mark_ms)
    for name in "$@"; do
        eventually is_past "$name" "$mark"
    done
}

all_was_well() {
    equal "$(<errors)" ""
    run 0 "$new/sleet" verify ./*.ids
    local file
    for file in *.ids; do
        sort --check --numeric-sort --unique "$file"
    done
}

# keeps_for KEEPER OTHER: the other has no thread, and never calls sleet_maintain.
keeps_for() {
    use_registry
    join keeper "$1"
    join other "$2" keeper=manual
    passes_the_mark keeper other
    equal "$(field pid)" "${pids[keeper]}"
    end TERM other
    end TERM keeper
    all_was_well
}

# replace_each_other FIRST SECOND: each keeper is killed, and the other release takes over.
replace_each_other() {
    use_registry
    join first "$1"
    join second "$2"
    end KILL first
    passes_the_mark second
    equal "$(field pid)" "${pids[second]}"
    join third "$1"
    end KILL second
    passes_the_mark third
    equal "$(field pid)" "${pids[third]}"
    join fourth "$2"
    end TERM third
    passes_the_mark fourth
    end TERM fourth
    all_was_well
}

# restarts_as FIRST SECOND: with no member left, the second goes on below the first one's mark.
restarts_as() {
    use_registry
    join first "$1" window=10m
    end KILL first
    join second "$2" window=10m
    end TERM second
    cat first.ids second.ids | sort --check --numeric-sort --unique
    all_was_well
}

test_old_keeps_for_new() { keeps_for old new; }
test_new_keeps_for_old() { keeps_for new old; }
test_old_keeps_for_a_stream() { keeps_for old stream; }

test_new_replaces_old() { replace_each_other old new; }
test_old_replaces_new() { replace_each_other new old; }
test_old_replaces_a_stream() { replace_each_other stream old; }

test_old_restarts_as_new() { restarts_as old new; }
test_new_restarts_as_old() { restarts_as new old; }

# refuses JOINER MESSAGE [OPTION]
refuses() {
    run 1 timeout 60 "$cluster/$1" "$options ${3:-}"
    equal "$(<out)" ""
    contains err "$2"
}

test_old_refuses_a_segment_with_streams() {
    use_registry
    join first stream streams=2
    refuses old version
    passes_the_mark first
    end TERM first
    # With no member left, the release makes a segment of its own, above the first one's IDs.
    join second old
    refuses stream streams streams=2
    end TERM second
    cat first.ids second.ids | sort --check --numeric-sort --unique
    all_was_well
}

# Each harness kills, stops and forks its own members, and strikes the keeper first.
test_both_releases_under_faults() {
    use_registry
    local flags=(--share "$segments" --registry "$SLEET_REGISTRY" --machine 9 --window "$window"
        --processes 3 --rate 5000 --kills 30 --timeout 60s)
    "$old/sleet-stress" "${flags[@]}" --output old.ids >old.report 2>&1 &
    run 0 "$new/sleet-stress" "${flags[@]}" --call stream --output new.ids
    wait $! || fail "$(<old.report)"
    run 0 "$new/sleet" verify old.ids new.ids
}

run_tests
