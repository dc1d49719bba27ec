#!/usr/bin/env bash
# Checks the Spin model in tests/model at several sizes, and sees each broken variant of it fail.
# With arguments, checks that one size instead: scripts/model.sh THREADS=3 CALLS=2
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need model
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp tests/model/*.pml "$scratch"
cd "$scratch"
passed=0
failed=0

# search OPTIMIZATION MACRO...: leaves the verifier's words in the file report.
search() {
    local optimization=$1
    shift
    # -E: a thread that has made its calls, or has crashed, is not a deadlock.
    {
        spin "${@/#/-D}" -a protocol.pml &&
            gcc "$optimization" -w -DSAFETY -DMEMLIM="${SLEET_MODEL_MEGABYTES:-2048}" -o pan pan.c &&
            ./pan -E -n -m100000
    } >report 2>&1 || true
}

# record STATUS NAME DETAIL
record() {
    if (($1 == 0)); then
        passed=$((passed + 1))
        echo "ok: $2: $3"
    else
        failed=$((failed + 1))
        echo "not ok: $2"
        cat report
    fi
}

# holds NAME MACRO...: no violation, in a search that neither depth nor memory cut short.
holds() {
    local status=0
    search -O1 "${@:2}"
    grep -q 'errors: 0$' report || status=1
    ! grep -qE 'too small|not completed|MEMLIM|out of memory' report || status=1
    record $status "$1" "$(awk '/states, stored/ { printf "%d states", $1 }' report)"
}

# breaks ASSERTION NAME MACRO...
breaks() {
    local status=0
    search -O0 "${@:3}"
    grep -q "assertion violated $1 " report || status=1
    record $status "$2" "violates '$1'"
}

check_all() {
    local takeover=(GENERATORS=2 THREADS=1 LANES=1 SPARES=0 CLAIMS=2 TICKS=3 CALLS=1)
    local succession=(GENERATORS=3 THREADS=1 LANES=1 SPARES=0 CALLS=1)

    holds "two threads on two lanes" CALLS=3
    holds "guests, batches and two spares" LANES=1 GUESTS=1 SPARES=2 BATCH=2
    holds "sleet_next_after" NEXT_AFTER CALLS=1 SPARES=2
    holds "three threads in strict order" THREADS=3 LANES=1 SPARES=0
    holds "takeover, and claiming again" "${takeover[@]}"
    holds "takeover under the quick path" GENERATORS=2 THREADS=1 LANES=1 SPARES=0 CLAIMS=2
    holds "takeover with lanes and spares" GENERATORS=2 THREADS=1
    holds "three generators in turn" "${succession[@]}" IDLE=1

    breaks unique "without the mark" ONLY_UNIQUENESS WITHOUT_MARK "${takeover[@]}"
    breaks unique "without the floor" ONLY_UNIQUENESS WITHOUT_FLOOR "${takeover[@]}"
    breaks unique "words that may fall" ONLY_UNIQUENESS WITHOUT_RISING
    breaks unique "a mark that is not durable" ONLY_UNIQUENESS WITHOUT_DURABILITY "${takeover[@]}"
    breaks unique "a spare kept across ticks" ONLY_UNIQUENESS WITHOUT_DROPPING_SPARES CALLS=3
    breaks unique "a quick path that leaves its block" ONLY_UNIQUENESS WITHOUT_BLOCK_END CALLS=3
    breaks unique "a close below the floor" ONLY_UNIQUENESS WITHOUT_CLOSING_FLOOR \
        "${succession[@]}" IDLE=1
    breaks unique "a close with no claim" ONLY_UNIQUENESS WITHOUT_CLOSING_CLAIM \
        "${succession[@]}" IDLE=0
    breaks ordered "a thread that forgets its last ID" WITHOUT_LAST_ID
    breaks never_displaced "a frozen holder does wake and mint" SEEK_DISPLACED "${takeover[@]}"
}

if (($#)); then holds "$*" "$@"; else check_all; fi
echo "$passed passed, $failed failed"
((failed == 0))
