/* What a call does when it gets no ID: wait, or end with the right code. */
#ifndef SLEET_WAIT_H
#define SLEET_WAIT_H

#include "mint/moment.h"

/* One call's waits. All but `may_wait` starts at 0. */
typedef struct {
    bool may_wait;
    bool gave_way;     /* since it last got IDs */
    int64_t full_tick; /* the last that had no ID left for it */

    int64_t waited_ns;  /* less any time for which the process seems to have been stopped */
    int64_t elapsed_ns; /* with that */
    int64_t tick;       /* the clock's, at the last wait */
    int64_t in_tick_ns; /* waited since the clock came to that */
    int64_t awaited;    /* the tick that the last wait was for */
} sleet_waiter;

/* Returns 0 to have the call try again, or else the code that it ends with. */
int sleet_wait(const sleet_minter *minter, sleet_waiter *waiter, const sleet_moment *moment,
               int64_t earliest);

static inline bool sleet_is_contended(const sleet_minter *minter, int64_t tick)
{
    return sleet_arch_load(&minter->lanes.shared->contended_tick) >= (uint64_t)tick;
}

/* Where threads outnumber CPUs, the one that is running would take all of every tick. So up to the
 * tick that a passed-over call waits for, a call sleeps a little before it borrows. */
static inline bool sleet_must_give_way(const sleet_minter *minter, const sleet_waiter *waiter,
                                       int64_t tick)
{
    return waiter->may_wait && !waiter->gave_way && sleet_is_contended(minter, tick);
}
void sleet_give_way(const sleet_minter *minter, sleet_waiter *waiter);

#endif
