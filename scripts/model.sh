#!/usr/bin/env bash
# Checks the Spin models in tests/model at several sizes, and sees each broken variant fail.
# With arguments, checks that one size instead: scripts/model.sh generators THREADS=3 CALLS=2
source "$(dirname "$0")/common.sh"

[[ $# == 0 || -e tests/model/$1.pml ]] || die "the models are generators, runs, sharing, latch and record"
need_packages gcc libc6-dev spin
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
searches=0

# search OPTIMIZATION MODEL MACRO...: leaves the verifier's words in the file report.
search() {
    local macros=("${@:3}")
    grep -oh 'WITHOUT_\w\+' ./*.pml | sort -u | sed 's/.*/#ifndef &\n#define & 0\n#endif/' >search
    echo "#include \"$2.pml\"" >>search
    # -E: a thread that has made its calls, or has crashed, is not a deadlock.
    {
        spin "${macros[@]/#/-D}" -a search &&
            gcc "$1" -w -DSAFETY -DNOREDUCE -DMEMLIM="${SLEET_MODEL_MEGABYTES:-2048}" -o pan pan.c &&
            ./pan -E -n -w22 -m1000000
    } >report 2>&1 || true
}

# check_holds NAME MODEL MACRO...: no violation, in a search that nothing cut short.
check_holds() {
    search -O1 "${@:2}"
    grep -q 'errors: 0$' report &&
        ! grep -qE 'too small|not completed|MEMLIM|out of memory' report &&
        echo "ok: $2: $1: $(awk '/states, stored/ { printf "%d states", $1 }' report)"
}

# check_breaks NAME ASSERTION MODEL MACRO...
check_breaks() {
    search -O0 "${@:3}"
    grep -q "assertion violated $2 " report && echo "ok: $3: $1: violates '$2'"
}

# start CHECK NAME ARGUMENT...: in a directory of its own, two at a time.
start() {
    ((searches < 2)) || wait -n
    local directory=$scratch/$((searches += 1))
    cp -r tests/model "$directory"
    (
        cd "$directory"
        if "$@"; then touch passed; else echo "not ok: $2"$'\n'"$(<report)"; fi
    ) &
}

holds() {
    start check_holds "$@"
}

breaks() {
    start check_breaks "$@"
}

# duplicates NAME MODEL MACRO...
duplicates() {
    breaks "$1" unique "${@:2}" ONLY_UNIQUENESS
}

check_generators() {
    local strict=(generators THREADS=1 LANES=1 SPARES=0)
    local takeover=("${strict[@]}" GENERATORS=2 CLAIMS=2 TICKS=3 CALLS=1)
    local succession=("${strict[@]}" GENERATORS=3 CALLS=1)
    local scaled=("${strict[@]}" GENERATORS=2 CLAIMS=2 SCALES=0)

    holds "two threads on two lanes and the shared word" generators CALLS=3
    holds "guests, batches and two spares" generators LANES=1 GUESTS=1 SPARES=2 BATCH=2
    holds "sleet_next_after" generators NEXT_AFTER CALLS=1 SPARES=2
    holds "three threads in strict order" generators THREADS=3 LANES=1 SPARES=0
    holds "tick scales on two lanes" generators SCALES=0
    holds "a rival, and claiming again" "${takeover[@]}"
    holds "a rival under the quick paths" "${scaled[@]}"
    holds "a rival with lanes and spares" generators GENERATORS=2 THREADS=1
    holds "three generators in turn" "${succession[@]}" IDLE=1

    duplicates "without the mark" "${takeover[@]}" WITHOUT_MARK
    duplicates "without the floor" "${takeover[@]}" WITHOUT_FLOOR
    duplicates "an old time below the floor" "${takeover[@]}" WITHOUT_FLOOR_FOR_OLD_TIMES
    duplicates "a mark that is not durable" "${takeover[@]}" WITHOUT_DURABILITY
    duplicates "words that may fall" generators WITHOUT_RISING
    duplicates "a spare kept across ticks" generators CALLS=3 WITHOUT_DROPPING_SPARES
    duplicates "spares of a tick that is over" generators CALLS=3 GUESTS=1 WITHOUT_TICK_OVER
    duplicates "a quick path that leaves its block" generators CALLS=3 WITHOUT_BLOCK_END
    duplicates "a lane's block for the shared word" generators GUESTS=1 \
        WITHOUT_BORROWING_FOR_SHARED_WORD
    duplicates "a scale for a word below the floor" "${scaled[@]}" WITHOUT_SCALE_FLOOR
    duplicates "a scale with no limit" "${scaled[@]}" WITHOUT_SCALE_LIMIT
    duplicates "a close below the floor" "${succession[@]}" IDLE=1 WITHOUT_CLOSING_FLOOR
    duplicates "a close with no claim" "${succession[@]}" IDLE=0 WITHOUT_CLOSING_CLAIM
    breaks "a thread that forgets its last ID" ordered generators WITHOUT_LAST_ID
    breaks "a frozen holder does wake and mint" never_displaced "${takeover[@]}" SEEK_DISPLACED
    breaks "threads that are ahead do share a spare" never_shares_spare generators SEEK_SHARED_SPARE
}

check_streams() {
    local streaming=(generators LANES=1 STREAMS=1 CALLS=1)
    local closing=(generators LANES=1 CALLS=1 THREADS=1 SPARES=0 GENERATORS=2 SHUTDOWN)

    holds "two threads on a stream and a lane" "${streaming[@]}" CALLS=2
    holds "the option after" "${streaming[@]}" AFTER=9
    holds "a shutdown under running calls" "${closing[@]}" STREAMS=1
    holds "a shutdown under the quick path" "${closing[@]}" SCALES=0

    duplicates "a word stored without a swap" "${streaming[@]}" WITHOUT_SWAP
    duplicates "a shutdown that seals nothing" "${closing[@]}" WITHOUT_SEAL
    breaks "a word that is not raised" ordered "${streaming[@]}" AFTER=9 WITHOUT_RAISING_ABOVE_AFTER
    breaks "a shutdown does lower the mark" never_lowered "${closing[@]}" SEEK_LOWERING
}

check_runs() {
    local signals=(runs SIGNALS=2 CALLS=3) counted=(runs THRIFT CALLS=6 BLOCK=15)

    holds "signal handlers" "${signals[@]}"
    holds "a forked child" runs FORK
    holds "a shutdown, and a new generator at the same address" runs REOPEN
    holds "strict order" runs STRICT
    holds "no more IDs are left unused than are used" "${counted[@]}"

    duplicates "a child that inherits the serial number" runs FORK WITHOUT_WIPING
    duplicates "a child whose serial number was used before" runs FORK WITHOUT_FRESH_SERIAL
    duplicates "a run that the last ID rewinds" "${signals[@]}" WITHOUT_OWN_WORD
    duplicates "taking from a run that has changed" "${signals[@]}" WITHOUT_COMPARING
    duplicates "a count that has wrapped" "${signals[@]}" WITHOUT_RUN_MAX
    duplicates "a position that is the same in each tick" "${signals[@]}" WITHOUT_WHOLE_POSITION
    breaks "a run that outlives a shutdown" closed runs REOPEN WITHOUT_ENDING_AT_SHUTDOWN
    breaks "a run that outlives its generator" current runs REOPEN WITHOUT_FRESH_SERIAL
    breaks "a run that other calls do not drop" ordered runs WITHOUT_DROPPING
    breaks "a run in strict order" ordered runs STRICT WITHOUT_EXCEPTING_STRICT
    breaks "a run that outlasts its tick" timely runs WITHOUT_WINDOW
    breaks "a run under a handler's window" timely "${signals[@]}" WITHOUT_WINDOW_FIRST
    breaks "a run that is longer than the use so far" thrifty "${counted[@]}" WITHOUT_THRIFT
    breaks "runs that grow though they are dropped" thrifty "${counted[@]}" WITHOUT_STARTING_OVER
    breaks "a handler does take from a run" never_runs "${signals[@]}" SEEK_RUN
}

check_sharing() {
    local moving=(sharing MACHINES=2 TICKS=1 CLAIMS=2)
    # The check before each write would catch the same faults, so these go without it.
    local trusting=(sharing LOCKS_ALONE WITHOUT_CHECK_BEFORE_WRITE)

    holds "two members and their rivals" sharing
    holds "a segment that was deleted, and the next" sharing SEGMENTS=2 CLAIMS=2
    holds "a segment that moves to another machine ID" "${moving[@]}"

    holds "locks that keep nobody out" sharing LOCAL_LOCKS LOCKS_ALONE SEGMENTS=2 CLAIMS=2
    holds "one member recovers by itself" sharing PROGRESS CLAIMS=2
    holds "it does so after locks that kept nobody out" sharing PROGRESS CLAIMS=2 LOCAL_LOCKS LOCKS_ALONE

    breaks "an idle member's lock in the way" recovers sharing PROGRESS WITHOUT_CLAIM_BESIDE_MEMBERS
    breaks "a hold on a former claim" recovers sharing PROGRESS WITHOUT_LETTING_GO
    breaks "a claim beside another segment's lock" kept_out sharing SEGMENTS=2 WITHOUT_SEGMENT_LOCK
    duplicates "trusting a lock" sharing LOCAL_LOCKS LOCKS_ALONE WITHOUT_CHECK_BEFORE_WRITE
    duplicates "a takeover under a former claim" "${moving[@]}" WITHOUT_JOINING_AGAIN
    duplicates "a late mark counted for a new claim" "${moving[@]}" WITHOUT_SAME_CLAIM
    duplicates "a former mark counted for a new claim" "${moving[@]}" WITHOUT_FORMER_MARK
    duplicates "a late write that lowers the mark" sharing LOCKS_ALONE WITHOUT_RAISING_ONLY
    duplicates "a restart with no nonce" "${trusting[@]}" WITHOUT_NONCE
    duplicates "a claim that races a restart" "${trusting[@]}" WITHOUT_LOOK_UNDER_LOCK
    duplicates "a copy of the segment" sharing LOCKS_ALONE SEGMENTS=2 WITHOUT_FILE_BINDING
    breaks "a replaced keeper does wake and write" never_late sharing SEEK_LATE_WRITE
    breaks "an unpublished claim is taken up" never_adopted sharing SEEK_ADOPTION
    breaks "a restart does keep its fence" never_resumed sharing LOCKS_ALONE SEEK_RESTART
}

check_latch() {
    holds "two writers and a reader" latch
    breaks "a reader that does not look again" whole latch WITHOUT_READER_CHECK
    breaks "a late writer in another's copy" whole latch WITHOUT_OWN_COPY
    breaks "a late writer that does not look again" whole latch WITHOUT_WRITER_CHECK
    breaks "a copy taken from a stopped writer" whole latch WITHOUT_PROOF_OF_DEATH
    breaks "a late writer that publishes anyway" latest latch WITHOUT_SWAP
}

check_record() {
    holds "two holders" record
    breaks "a late write from a private buffer" durable record WITHOUT_WRITE_LOCK
    breaks "a holder that writes its own mark" durable record WITHOUT_HIGHEST_MARK
    breaks "relying on a copy that another wrote" durable record WITHOUT_ANCHOR
}

if (($#)); then
    holds "${*:2}" "$@"
else
    check_generators
    check_streams
    check_runs
    check_sharing
    check_latch
    check_record
fi
wait
passed=$(find "$scratch" -name passed | wc -l)
echo "$passed passed, $((searches - passed)) failed"
((passed == searches))
