/* Generators that claim one machine ID in turn, and their threads. Every reading of the clock gives
 * any tick, and every reading of the CPU's number any lane, since that number is only a hint. The
 * threads of a shared segment's members are as those of one generator; sharing.pml has its keepers. */
#include "common.pml"

#ifndef GENERATORS
#define GENERATORS 1
#endif
#ifndef THREADS /* of each generator */
#define THREADS 2
#endif
#ifndef IDLE /* a generator that has no threads */
#define IDLE 255
#endif
#ifndef CALLS /* that succeed, of each thread */
#define CALLS 2
#endif
#ifndef CLAIMS /* of the first generator; the others make one */
#define CLAIMS 1
#endif
#ifndef TICKS
#define TICKS 2
#endif
#ifndef LANES
#define LANES 2
#endif
#ifndef STREAMS /* 0 or 1 */
#define STREAMS 0
#endif
#ifndef AFTER /* the option, of a member that has only the last thread */
#define AFTER 0
#endif
#ifndef GUESTS /* 1 adds CPUs that have no lane */
#define GUESTS 0
#endif
#ifndef BLOCK
#define BLOCK 2
#endif
#ifndef SPARES
#define SPARES 1
#endif
#ifndef BATCH /* the most IDs that a call takes with one swap: a batch, or a run */
#define BATCH 1
#endif

/* One lane with no spares is order=strict, whose one word has a block as a lane does. */
#define STRICT (LANES == 1 && STREAMS == 0 && SPARES == 0 && GUESTS == 0)
#define OWNERS (LANES + STREAMS) /* of a block in each tick */
#if STRICT
#define WORDS 1
#else
#define WORDS (OWNERS + 1)
#endif
#define SHARED_WORD (WORDS - 1)
#define STREAM LANES
#define SEALED 254
#define RANGE ((OWNERS + SPARES) * BLOCK)
#define TICK_OF(id) ((id) / RANGE)

/* The registry. */
byte durable_mark;
byte holder = NOBODY;

typedef Generator {
    byte word[WORDS];   /* the last ID of each lane, of the stream and of the shared word */
    byte limit[OWNERS]; /* of each one's tick scale, as a tick */
    byte spare_tick;   /* these two are the word `spares` */
    byte spares_taken;

    /* The published snapshot. */
    byte floor;
    byte mark;
    bool refusal = true;

    byte callers;
    bool closed;

    /* For the checks. */
    bool has_shut_down;
    byte highest_returned /* by the stream, or in strict order */
}
Generator generators[GENERATORS];

bit returned[(TICKS + 1) * RANGE];
hidden byte unique, fenced, ordered, rising, refused, each;
hidden byte never_displaced, never_shares_spare, never_lowered;

#include "minting.pml"
#include "lease.pml"

init {
    byte own, count;
    atomic {
        for (own : 0 .. GENERATORS - 1) {
            run keeper(own);
#ifdef SCALES /* generators from this one on have tick scales */
            for (count : 1 .. (own >= SCALES)) {
                run renew(own)
            }
#endif
            for (count : 1 .. (own == IDLE -> 0 : THREADS)) {
                run thread(own, (count == THREADS -> AFTER : 0))
            }
        }
    }
}
