/* Minting in a thread's own order. Every ID comes from one compare-and-swap that raises a word to
 * it or past it, and four things hold:
 *
 *   1. A word only rises, so no slot that it has passed is handed out again.
 *   2. A block of a tick belongs to one word: its lane's, or the one that its borrower chose.
 *   3. A word enters a tick only where floor < tick <= mark. That tick is then ours for good.
 *   4. An ID is above its thread's last.
 *
 * From the quickest case to the slowest:
 *
 *   sleet_take_from_run   in a burst: an ID that an earlier swap took ahead (sleet_inline.h)
 *   sleet_step            the word's next ID, by the tick scale beside it (steps.h)
 *   sleet_mint_slowly     the snapshot, spares, a thread's first call, and waiting (slow.c)
 *
 * A program's own code does the first, and the plainest case of the second. */
#include "mint/steps.h"
#include "mint/thread_cache.h"

/* For how many counts from `now` a run may last: to the end of its tick, or a millisecond. So
 * however long the tick, a thread sees the keeper's news in that time. */
static uint64_t run_lasts(const sleet_minter *minter, const sleet_stream *line, uint64_t now)
{
    struct sleet_line_time time;
    if (!sleet_line_read(line, minter->lanes.shape, now, &time) || !time.ticks_per_count)
        return 0;
    uint64_t counts = ~time.passed / time.ticks_per_count;
    return minter->tick_ns == SLEET_MS_NS ? counts
                                          : counts / (uint64_t)(minter->tick_ns / SLEET_MS_NS);
}

/* Takes `count` IDs and returns the first, or 0. */
SLEET_INLINE uint64_t step_on_lane(const sleet_minter *minter, uintptr_t cache,
                                   const sleet_request *request, uint64_t now, uint64_t count)
{
    const sleet_lanes *lanes = &minter->lanes;
    bool is_given = request->at_ns != SLEET_NOW;
    uint64_t last = sleet_cache_load(SLEET_CACHED(cache, last));
    uint64_t above = sleet_larger(last, request->after), ahead = sleet_ids_ahead(request);

    sleet_lane_state *lane = sleet_lane_for(lanes, sleet_read_own_cpu(minter));
    sleet_stream *line = lane ? &lane->line : NULL, *shared = &lanes->shared->lane.line;
    uint64_t id = line ? sleet_step(minter, line, is_given, now, above, count, &ahead) : 0;
    /* A thread that is ahead of its lane has its last ID on the shared word. That word's scale is
     * no use to a CPU whose counter has yet to be checked. */
    if (!id && (!line || (sleet_arch_load(&shared->word) == last && sleet_arch_load(&line->span))))
        id = sleet_step(minter, line = shared, is_given, now, above, count, &ahead);
    if (!id)
        return 0;

    uint64_t lasts = !ahead     ? 0
                     : is_given ? sleet_run_lasts_ns(minter, id, request->at_ns)
                                : run_lasts(minter, line, now);
    sleet_note_ids(minter, cache, request, line, id + (count - 1) * lanes->geometry.step, ahead,
                   now, lasts);
    return id;
}

/* Out of line, so that a call that the run serves saves no registers. */
SLEET_HOT SLEET_OUT_OF_LINE int64_t mint_one(sleet_minter *minter, uintptr_t cache, uint64_t now,
                                             const sleet_request *request)
{
    uint64_t id = cache ? step_on_lane(minter, cache, request, now, 1) : 0;
    return id ? (int64_t)id : sleet_mint_slowly(minter, *request);
}

SLEET_INLINE int64_t next(sleet_minter *minter, int64_t at_ns, bool may_wait)
{
    uintptr_t cache = sleet_current_cache(minter);
    uint64_t now = 0, used = 0;
    if (SLEET_LIKELY(cache)) {
        now = at_ns == SLEET_NOW ? sleet_read_count(minter) : (uint64_t)at_ns;
        if (minter->takes_runs && sleet_is_in_burst(cache, now)) {
            uint64_t id = sleet_take_from_run(cache, minter->lanes.geometry.step);
            if (SLEET_LIKELY(id))
                return (int64_t)id;
            used = sleet_cache_load(SLEET_CACHED(cache, used));
        }
    }
    return mint_one(minter, cache, now,
                    &(sleet_request){.at_ns = at_ns, .may_wait = may_wait, .used = used});
}

/* The parentheses keep out the macros of sleet_inline.h. */
SLEET_HOT int64_t(sleet_next)(sleet *gen)
{
    return next(sleet_minter_of(gen), SLEET_NOW, true);
}

SLEET_HOT int64_t(sleet_try_next)(sleet *gen)
{
    return next(sleet_minter_of(gen), SLEET_NOW, false);
}

SLEET_HOT int64_t(sleet_next_at)(sleet *gen, int64_t unix_ns)
{
    return unix_ns < 0 ? SLEET_EINVAL : next(sleet_minter_of(gen), unix_ns, true);
}

SLEET_HOT int64_t(sleet_try_next_at)(sleet *gen, int64_t unix_ns)
{
    return unix_ns < 0 ? SLEET_EINVAL : next(sleet_minter_of(gen), unix_ns, false);
}

int64_t sleet_next_after(sleet *gen, int64_t id)
{
    if (id < 0)
        return SLEET_EINVAL;
    sleet_minter *minter = sleet_minter_of(gen);
    uintptr_t cache = sleet_current_cache(minter);
    return mint_one(minter, cache, cache ? sleet_read_count(minter) : 0,
                    &(sleet_request){(uint64_t)id, SLEET_NOW, .may_wait = true});
}

static int64_t next_batch(sleet_minter *minter, int64_t *ids, size_t n, bool may_wait)
{
    if (!ids && n)
        return SLEET_EINVAL;
    sleet_request request = {.at_ns = SLEET_NOW, .may_wait = may_wait};
    uintptr_t cache = sleet_current_cache(minter);
    uint64_t first = cache ? step_on_lane(minter, cache, &request, sleet_read_count(minter), n) : 0;
    if (!first)
        return sleet_mint_many_slowly(minter, request, ids, n);
    sleet_geometry_fill(&minter->lanes.geometry, first, 0, n, ids);
    return (int64_t)n;
}

int64_t sleet_next_batch(sleet *gen, int64_t *ids, size_t n)
{
    return next_batch(sleet_minter_of(gen), ids, n, true);
}

int64_t sleet_try_next_batch(sleet *gen, int64_t *ids, size_t n)
{
    return next_batch(sleet_minter_of(gen), ids, n, false);
}
