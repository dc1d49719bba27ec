#include "mint/slow.h"

#include <stdatomic.h>

#include "mint/manual.h"
#include "mint/thread_cache.h"
#include "mint/wait.h"

/* One call, over all its attempts. */
typedef struct {
    sleet_request request;
    sleet_thread_cache *cache;
    bool needs_clock;
    sleet_waiter waiter;
} call;

/* The first tick that could serve the call. A time that is ahead is waited for, never borrowed. */
static int64_t earliest_tick(const sleet_minter *minter, const call *own,
                             const sleet_moment *moment)
{
    const sleet_fence *fence = &moment->fence;
    int64_t tick = sleet_max(fence->floor, own->waiter.full_tick) + 1;
    uint64_t foreign = sleet_larger(own->request.after, minter->start_above);
    if (foreign > own->cache->last || own->cache->last == minter->start_above)
        tick = sleet_max(tick, (int64_t)(foreign >> minter->lanes.geometry.time_shift));
    if (own->request.at_ns == SLEET_NOW)
        return tick;
    const sleet_layout *layout = &minter->options->layout;
    int64_t given = sleet_layout_tick_at(layout, own->request.at_ns / SLEET_MS_NS);
    /* While the layout lasts, a time beyond its end is a wrong time like any other. */
    given = sleet_min(given, layout->last_tick + (moment->tick >= layout->last_tick));
    return sleet_max(sleet_max(tick, fence->since), given);
}

/* Takes up to run->count IDs, or else waits if need be and leaves run->count 0. Gives 0 or a code.
 */
static int attempt(sleet_minter *minter, call *own, sleet_run *run)
{
    sleet_thread_cache *cache = own->cache;
    uint64_t wanted = run->count, last = cache->last;
    bool by_clock = own->request.at_ns == SLEET_NOW;
    sleet_reading here = {0};
    sleet_moment moment;
    if (by_clock || own->needs_clock)
        sleet_read_moment(minter, here = sleet_read_here(minter), &moment);
    else /* the clock has reached the thread's last ID, which may be all that there is to know */
        sleet_read_fence(minter, (int64_t)(last >> minter->lanes.geometry.time_shift), &moment);

    int64_t earliest = earliest_tick(minter, own, &moment);
    int64_t tick = by_clock ? moment.tick : earliest;
    run->count = 0;
    if (moment.fence.refusal || moment.tick < earliest || tick > moment.fence.mark) {
        if (by_clock || own->needs_clock)
            return sleet_wait(minter, &own->waiter, &moment, earliest);
        own->needs_clock = true;
        return 0;
    }

    sleet_run taken = {(uint64_t)tick, sleet_larger(last, own->request.after), wanted,
                       .may_borrow = !sleet_must_give_way(minter, &own->waiter, tick)};
    switch (sleet_lanes_take(&minter->lanes, &moment.fence, &taken)) {
    case SLEET_TAKEN:
        *run = taken;
        cache->last = taken.last;
        /* With a caller's time the tick may be an old one, which no count is in. */
        atomic_signal_fence(memory_order_seq_cst); /* after `last`, for a handler that mints */
        cache->count = sleet_cached_count(taken.by, here);
        cache->lasts = by_clock ? moment.lasts : 0;
        sleet_waiter_served(&own->waiter);
        break;
    case SLEET_TICK_FULL:
        own->waiter.full_tick = (int64_t)taken.tick;
        break;
    case SLEET_MUST_BORROW:
        sleet_give_way(minter, &own->waiter);
        break;
    case SLEET_FENCE_STALE:
        break;
    case SLEET_LANES_FORKED:
        return SLEET_EFORKED;
    }
    return 0;
}

int64_t sleet_mint_many_slowly(sleet_minter *minter, sleet_request request, int64_t *ids, size_t n)
{
    call own = {request, .waiter.may_wait = request.may_wait};
    int status = sleet_prepare_thread(minter, &own.cache);
    /* Before a thread's first ID, `last` is only a bound, which the clock may not have reached. */
    own.needs_clock = own.cache && own.cache->last == minter->start_above;
    size_t done = 0;
    while (status == 0 && done < n) {
        sleet_run run = {.count = n - done};
        status = own.cache ? attempt(minter, &own, &run) : sleet_manual_take(minter, request, &run);
        if (status != 0)
            break;
        if (run.count == 1)
            ids[done] = (int64_t)run.last;
        else
            sleet_geometry_fill(&minter->lanes.geometry, run.base, run.slot, run.count, ids + done);
        done += run.count;
    }
    return done ? (int64_t)done : status;
}

int64_t sleet_mint_slowly(sleet_minter *minter, sleet_request request)
{
    int64_t id = 0, result = sleet_mint_many_slowly(minter, request, &id, 1);
    return result < 0 ? result : id;
}
