/* Minting in every case: all that the quick paths leave. */
#ifndef SLEET_SLOW_H
#define SLEET_SLOW_H

#include "lanes/lanes.h"
#include "mint/minter.h"

#define SLEET_NOW INT64_C(-1)

typedef struct {
    uint64_t after; /* an ID to exceed, from any generator */
    int64_t at_ns;  /* the caller's time, or SLEET_NOW */
    bool may_wait;
    sleet_lane_state *stream; /* one of lanes.streams; or NULL, for the thread's own order */
    uint64_t used;            /* in a burst, the IDs that it has used in the tick; otherwise 0 */
} sleet_request;

/* An ID, or a negative code. */
int64_t sleet_mint_slowly(sleet_minter *minter, sleet_request request);

/* Writes up to `n` IDs, and returns how many, or a negative code if none. */
int64_t sleet_mint_many_slowly(sleet_minter *minter, sleet_request request, int64_t *ids, size_t n);

/* clock=manual: IDs as a pure function of the calls. One word, strict order, and a full tick spills
 * into the next. What this gives never changes: tests/core/samples/manual-1 pins it.
 *
 * Takes 1 to run->count IDs, or gives a code. */
int sleet_manual_take(sleet_minter *minter, sleet_request request, sleet_run *run);

/* The tick of its time; -1 before any is given. */
int64_t sleet_manual_tick(const sleet_minter *minter);

#endif
