/* What keeps a call from minting, and waiting for it to pass. */
#ifndef SLEET_WAIT_H
#define SLEET_WAIT_H

#include "generator.h"

enum { SLEET_FOR_KEEPER = -1, SLEET_FOR_EVER = -2 };

typedef struct {
    int code_at_once; /* for a call that may not wait */
    int code_at_timeout;
    int64_t lasts_ns; /* until the clock ends it; or SLEET_FOR_KEEPER, SLEET_FOR_EVER */
} sleet_hindrance;

static inline sleet_hindrance sleet_hopeless(int code)
{
    return (sleet_hindrance){code, code, SLEET_FOR_EVER};
}

/* The clock has yet to reach `tick`. */
sleet_hindrance sleet_tick_hindrance(const sleet_clock *clock, sleet_moment moment, int64_t tick);

/* The fence refuses, or the clock is past the mark or short of `earliest`. */
sleet_hindrance sleet_fence_hindrance(const sleet_clock *clock, sleet_moment moment,
                                      int64_t earliest);

/* Waits a while and returns 0 to have the call try again, or returns the code that it ends with.
 * *waited_ns starts at 0 for each call. */
int sleet_wait(const sleet *gen, const sleet_hindrance *hindrance, int64_t *waited_ns);

#endif
