/* sleet's protocol for one machine ID: generators that claim it in turn, and their threads.
 * scripts/model.sh checks it at several sizes. See docs/verification.md.
 *
 * Nothing is assumed of time: every reading of the clock gives any tick. Nothing is assumed of the
 * scheduler: every reading of the CPU number gives any CPU, and a process may stop for good between
 * any two steps. A step touches shared memory at most once, apart from the checks' own variables.
 *
 * Each WITHOUT_ macro takes out one rule, and must lead to a violation. */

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
#ifndef GUESTS /* 1 adds the word of the CPUs that have no lane */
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

/* One lane with no spares is order=strict. */
#define STRICT (LANES == 1 && SPARES == 0 && GUESTS == 0)
#define WORDS (LANES + GUESTS)
#define RANGE ((LANES + SPARES) * BLOCK)
#define TICK_OF(id) ((id) / RANGE)
#define LARGER(a, b) ((a) > (b) -> (a) : (b))
#define NOBODY 255

/* The registry. */
byte durable_mark;
byte holder = NOBODY;

typedef Generator {
    byte word[WORDS]; /* each lane's last ID */
    byte spare_tick;  /* these two are the spare word */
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
#include "tenure.pml"

init {
    byte own, count;
    atomic {
        for (own : 0 .. GENERATORS - 1) {
            run keeper(own);
            for (count : 1 .. (own == IDLE -> 0 : THREADS)) {
                run thread(own)
            }
        }
    }
}
