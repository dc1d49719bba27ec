/* Generators that claim one machine ID in turn, and their threads. Every reading of the clock gives
 * any tick, and every reading of the CPU number any CPU. The threads of a shared segment's members
 * are as those of one generator; sharing.pml has its keepers. */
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
#ifndef GUESTS /* 1 adds CPUs that have no lane */
#define GUESTS 0
#endif
#ifndef BLOCK
#define BLOCK 2
#endif
#ifndef SPARES
#define SPARES 1
#endif
#ifndef BATCH /* the most IDs that a call asks for */
#define BATCH 1
#endif

/* One lane with no spares is order=strict, whose one word has a block as a lane does. */
#define STRICT (LANES == 1 && SPARES == 0 && GUESTS == 0)
#if STRICT
#define WORDS 1
#else
#define WORDS (LANES + 1)
#endif
#define SHARED_WORD (WORDS - 1)
#define RANGE ((LANES + SPARES) * BLOCK)
#define TICK_OF(id) ((id) / RANGE)

/* The registry. */
byte durable_mark;
byte holder = NOBODY;

typedef Generator {
    byte word[WORDS];  /* each lane's last ID, and the shared word's */
    byte limit[LANES]; /* of each lane's tick scale, as a tick */
    byte spare_tick;   /* these two are the word `spares` */
    byte spares_taken;

    /* The published snapshot. */
    byte floor;
    byte mark;
    bool refusal = true;

    /* The caller's part: sleet_close overlaps no call. */
    byte callers;
    bool closed;

    byte highest_returned /* for the check of strict order */
}
Generator generators[GENERATORS];

#include "checks.pml"
#include "minting.pml"
#include "lease.pml"

init {
    byte own, count;
    atomic {
        for (own : 0 .. GENERATORS - 1) {
            run keeper(own);
#ifdef SCALES /* generators from this one on have tick scales */
            for (count : 1 .. (own >= SCALES)) {
                run leave_scale(own)
            }
#endif
            for (count : 1 .. (own == IDLE -> 0 : THREADS)) {
                run thread(own)
            }
        }
    }
}
