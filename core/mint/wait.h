/* What a call does when it gets no ID: wait, or end with the right code.
 *
 * Spinning gets an ID soonest, but where threads outnumber CPUs, the one that is running would take
 * all of every tick. So a call spins only while it has no sign of a crowd. There are two:
 *
 *   - Another waiter was spinning on its CPU. It sleeps instead.
 *   - It was passed over: it got nothing of a tick that it had waited for. It sleeps, and marks the
 *     ticks up to the one that it wakes for as contended. No call spins for such a tick, or borrows
 *     in it before it has paused. */
#ifndef SLEET_WAIT_H
#define SLEET_WAIT_H

#include "mint/moment.h"
#include "mint/slow.h"

/* One call's waits. All but `may_wait` starts at 0. */
typedef struct {
    bool may_wait;
    bool has_paused;   /* since it last got IDs */
    int64_t full_tick; /* the last that had no ID left for it */

    int64_t waited_ns;  /* less any time for which the process seems to have been stopped */
    int64_t elapsed_ns; /* with that */
    int64_t tick;       /* the clock's, at the last wait */
    int64_t in_tick_ns; /* waited since the clock came to that */
    int64_t awaited;    /* the tick that it has last waited for since it got IDs, or 0 */
} sleet_waiter;

/* Returns 0 to have the call try again, or else the code that it ends with. */
int sleet_wait(const sleet_minter *minter, sleet_waiter *waiter, const sleet_moment *moment,
               int64_t earliest);

static inline bool sleet_is_contended(const sleet_minter *minter, int64_t tick)
{
    return sleet_arch_load(&minter->lanes.shared->contended_tick) >= (uint64_t)tick;
}

static inline void sleet_waiter_served(sleet_waiter *waiter)
{
    waiter->has_paused = false;
    waiter->awaited = 0;
}

/* Whether to call sleet_give_way before borrowing. */
static inline bool sleet_must_give_way(const sleet_minter *minter, const sleet_waiter *waiter,
                                       int64_t tick)
{
    return waiter->may_wait && !waiter->has_paused && sleet_is_contended(minter, tick);
}
void sleet_give_way(const sleet_minter *minter, sleet_waiter *waiter);

/* Causes that a minting call's code does not tell: the caller's own time or ID was too far ahead,
 * or the segment is damaged. A call may be in a signal handler, so it only notes a few numbers, and
 * sleet_stats puts them into words. */

/* Notes why a call that could not wait any longer ends with `code`. Returns the code to give. */
int sleet_refuse(sleet_minter *minter, int code, const sleet_request *request,
                 const sleet_moment *moment);

/* Returns SLEET_EIO. */
int sleet_refuse_as_damaged(sleet_minter *minter);

/* Puts such a cause into `last_error`, unless the keeper has had an error of its own since. The
 * other statistics must be filled. Returns whether it did. */
bool sleet_report_refusal(const sleet_minter *minter, sleet_statistics *statistics);

#endif
