/* The minting calls that take an argument. Each tries a quick step, as sleet_next does. */
#include "mint/slow.h"
#include "mint/steps.h"

int64_t sleet_next_after(sleet *gen, int64_t id)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (!minter || id < 0)
        return SLEET_EINVAL;
    uint64_t next_id;
    ptrdiff_t cache = find_cache(minter);
    if (cache &&
        step_by_any_scale(minter, cache, sleet_read_here(minter), (uint64_t)id, 0, &next_id))
        return (int64_t)next_id;
    return sleet_mint_slowly(minter, (sleet_request){(uint64_t)id, SLEET_NOW, .may_wait = true});
}

SLEET_INLINE int64_t next_batch(sleet_minter *minter, int64_t *ids, size_t n, bool may_wait)
{
    if (!minter || (!ids && n))
        return SLEET_EINVAL;
    const sleet_geometry *geometry = &minter->lanes.geometry;
    uint64_t first;
    ptrdiff_t cache = find_cache(minter);
    if (!cache || n == 0 || n > geometry->block || !geometry->step_mask ||
        !step_by_any_scale(minter, cache, sleet_read_here(minter), 0, (n - 1) * geometry->step,
                           &first))
        return sleet_mint_many_slowly(
            minter, (sleet_request){.at_ns = SLEET_NOW, .may_wait = may_wait}, ids, n);
    sleet_geometry_fill(geometry, first, 0, n, ids);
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

/* Whether a time is not negative, and no later than the tick of the thread's last ID. */
SLEET_INLINE bool is_reached(const sleet_minter *minter, ptrdiff_t cache, int64_t unix_ns)
{
    uint64_t tick = sleet_arch_thread_load(AT(last)) >> minter->lanes.geometry.time_shift;
    return tick && is_current(minter, cache) &&
           (uint64_t)unix_ns < (uint64_t)minter->epoch_ns + (tick + 1) * (uint64_t)minter->tick_ns;
}

SLEET_OUT_OF_LINE int64_t next_at_otherwise(sleet_minter *minter, int64_t unix_ns, bool may_wait)
{
    if (!minter || unix_ns < 0)
        return SLEET_EINVAL;
    const sleet_lanes *lanes = &minter->lanes;
    ptrdiff_t cache = find_cache(minter);
    uint64_t id;
    if (cache && is_reached(minter, cache, unix_ns)) {
        uint32_t cpu = lanes->commit == SLEET_BY_SHARED_WORD ? 0 : sleet_arch_cpu();
        if (cpu < lanes->cpu_limit &&
            step_on(lanes, cache, lanes->commit, cpu,
                    sleet_word_of(lanes, lanes->commit, sleet_lane_of(lanes, cpu)), &id))
            return (int64_t)id;
    }
    return sleet_mint_slowly(minter, (sleet_request){.at_ns = unix_ns, .may_wait = may_wait});
}

SLEET_INLINE int64_t next_at(sleet_minter *minter, int64_t unix_ns, bool may_wait)
{
    if (SLEET_LIKELY(minter)) {
        uint32_t cpu = sleet_arch_rseq_cpu(minter->lanes.rseq_area);
        ptrdiff_t cache = minter->cache_offset;
        uint64_t id;
        if (SLEET_LIKELY(cpu < minter->rseq_cpus && is_reached(minter, cache, unix_ns) &&
                         step_on(&minter->lanes, cache, SLEET_BY_RSEQ, cpu,
                                 &sleet_lane_of(&minter->lanes, cpu)->word, &id)))
            return (int64_t)id;
    }
    return next_at_otherwise(minter, unix_ns, may_wait);
}

int64_t sleet_next_at(sleet *gen, int64_t unix_ns)
{
    return next_at(sleet_minter_of(gen), unix_ns, true);
}

int64_t sleet_try_next_at(sleet *gen, int64_t unix_ns)
{
    return next_at(sleet_minter_of(gen), unix_ns, false);
}
