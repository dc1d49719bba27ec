/* Minting. Every ID comes from one compare-and-swap that raises a word to it, and four things hold:
 *
 *   1. A word only rises, so no slot that it has passed is handed out again.
 *   2. A block of a tick belongs to one word: its lane's, or the one that its borrower raised to
 * it.
 *   3. A word enters a tick only where floor < tick <= mark. That tick is then ours for good.
 *   4. An ID is above its thread's last.
 *
 * From the quickest case to the slowest:
 *
 *   step_on             the word is still this thread's last ID, in this tick: add one
 *   mint_in_new_tick    the tick from the scale beside the word (lanes/tick_scale.h)
 *   sleet_mint_slowly   the snapshot, spares, a thread's first call, and waiting (slow.c)
 *
 * The thread's cache only decides what to try, so a signal handler that changes it does no harm. */
#include "lanes/tick_scale.h"
#include "mint/slow.h"
#include "mint/thread_cache.h"

/* The functions of a cold call lie together, on one page. */
#define HOT __attribute__((section(".text.hot.sleet")))

/* `cache` is the distance of this thread's cache from the thread pointer. */
#define AT(field) (cache + (ptrdiff_t)offsetof(sleet_thread_cache, field))

/* The cache may still be about an earlier generator, which may even have had the same segment. */
SLEET_INLINE bool is_current(const sleet_minter *minter, ptrdiff_t cache)
{
    return sleet_arch_thread_load(AT(serial)) == minter->serial;
}

SLEET_INLINE bool is_same_tick(const sleet_minter *minter, ptrdiff_t cache, sleet_commit commit,
                               sleet_reading here)
{
    return sleet_cached_count(commit, here) - sleet_arch_thread_load(AT(count)) <
               sleet_arch_thread_load(AT(lasts)) &&
           is_current(minter, cache);
}

/* Needs no fence: the commit succeeds only on a word that holds a real ID, and keeps to its block.
 */
SLEET_INLINE bool step_on(const sleet_lanes *lanes, ptrdiff_t cache, sleet_commit commit,
                          uint32_t cpu, uint64_t *word, uint64_t *id)
{
    uint64_t last = sleet_arch_thread_load(AT(last));
    *id = last + lanes->geometry.step;
    if (SLEET_UNLIKELY(!(*id & lanes->geometry.step_mask) ||
                       !sleet_commit_id(lanes, commit, cpu, word, last, *id)))
        return false;
    sleet_arch_thread_store(AT(last), *id);
    return true;
}

/* Takes the IDs from *id to *id + more, in a new tick or after another thread's. The word is loaded
 * first: a fork that zeroes it later fails the commit, and one that did so earlier has zeroed the
 * scale too. */
SLEET_INLINE bool step_by_scale(const sleet_minter *minter, sleet_commit commit, ptrdiff_t cache,
                                sleet_reading here, sleet_lane_state *lane, uint64_t after,
                                uint64_t more, uint64_t *id)
{
    const sleet_lanes *lanes = &minter->lanes;
    uint64_t *word = sleet_word_of(lanes, commit, lane), before = sleet_arch_load(word), lasts;
    *id = sleet_tick_scale_read(&lane->scale, lanes->geometry.time_shift, here.count, &lasts);
    if (SLEET_UNLIKELY(*id <= before) &&
        (!*id || !((*id = before + lanes->geometry.step) & lanes->geometry.step_mask)))
        return false;
    if (SLEET_UNLIKELY(*id <= sleet_larger(sleet_arch_thread_load(AT(last)), after) ||
                       !is_current(minter, cache) ||
                       (*id & lanes->geometry.step_mask) + more > lanes->geometry.step_mask ||
                       !sleet_commit_id(lanes, commit, here.cpu, word, before, *id + more)))
        return false;
    sleet_arch_thread_store(AT(last), *id + more);
    sleet_arch_thread_store(AT(count), sleet_cached_count(commit, here));
    sleet_arch_thread_store(AT(lasts), lasts);
    return true;
}

/* For any commit. A member that cannot use the lanes has no use for their scales either. */
SLEET_INLINE bool step_by_any_scale(const sleet_minter *minter, ptrdiff_t cache, sleet_reading here,
                                    uint64_t after, uint64_t more, uint64_t *id)
{
    const sleet_lanes *lanes = &minter->lanes;
    return here.cpu < lanes->cpu_limit &&
           (lanes->commit != SLEET_BY_SHARED_WORD || lanes->geometry.strict) &&
           step_by_scale(minter, lanes->commit, cache, here, sleet_lane_of(lanes, here.cpu), after,
                         more, id);
}

SLEET_OUT_OF_LINE int64_t mint_otherwise(sleet_minter *minter, ptrdiff_t cache, sleet_reading here,
                                         bool may_wait)
{
    const sleet_lanes *lanes = &minter->lanes;
    uint64_t id;
    /* A guest's last ID is on the shared word, and so is that of a thread that is ahead of its
     * lane. */
    if ((is_same_tick(minter, cache, SLEET_BY_SHARED_WORD, here) &&
         step_on(lanes, cache, SLEET_BY_SHARED_WORD, here.cpu, &lanes->shared->lane.word, &id)) ||
        step_by_any_scale(minter, cache, here, 0, 0, &id))
        return (int64_t)id;
    return sleet_mint_slowly(minter, (sleet_request){.at_ns = SLEET_NOW, .may_wait = may_wait});
}

/* The cold call. It touches four cache lines: the minter's first, the thread's rseq area and its
 * cache, and the lane's. Out of line, so that a warm call saves no registers for it. */
HOT __attribute__((aligned(1024))) SLEET_OUT_OF_LINE int64_t
mint_in_new_tick(sleet_minter *minter, ptrdiff_t cache, sleet_reading here, sleet_lane_state *lane,
                 bool may_wait)
{
    uint64_t id;
    return SLEET_LIKELY(step_by_scale(minter, SLEET_BY_RSEQ, cache, here, lane, 0, 0, &id))
               ? (int64_t)id
               : mint_otherwise(minter, cache, here, may_wait);
}

/* `here.cpu` is below the lanes' cpu_limit. */
SLEET_INLINE int64_t mint(sleet_minter *minter, ptrdiff_t cache, sleet_commit commit,
                          sleet_reading here, bool may_wait)
{
    sleet_lane_state *lane = sleet_lane_of(&minter->lanes, here.cpu);

    uint64_t id, *word = sleet_word_of(&minter->lanes, commit, lane);
    if (SLEET_LIKELY(is_same_tick(minter, cache, commit, here) &&
                     step_on(&minter->lanes, cache, commit, here.cpu, word, &id)))
        return (int64_t)id;
    return commit == SLEET_BY_RSEQ ? mint_in_new_tick(minter, cache, here, lane, may_wait)
                                   : mint_otherwise(minter, cache, here, may_wait);
}

/* 0 if the thread has no cache yet, or the generator none at all. */
SLEET_INLINE ptrdiff_t find_cache(const sleet_minter *minter)
{
    if (SLEET_LIKELY(minter->cache_offset) || !minter->serial)
        return minter->cache_offset;
    const sleet_thread_cache *allocated = sleet_thread_cache_find(minter);
    return allocated ? sleet_arch_thread_offset(allocated) : 0;
}

SLEET_OUT_OF_LINE int64_t next_by_kernel_clock(sleet_minter *minter, uint32_t cpu, bool may_wait)
{
    sleet_reading here = {cpu, (uint64_t)sleet_boot_ns()};
    return mint(minter, minter->cache_offset, SLEET_BY_RSEQ, here, may_wait);
}

/* With an allocated cache, or where asking for the CPU takes a call. */
SLEET_OUT_OF_LINE int64_t next_anywhere(sleet_minter *minter, bool may_wait)
{
    ptrdiff_t cache = find_cache(minter);
    if (!cache)
        return sleet_mint_slowly(minter, (sleet_request){.at_ns = SLEET_NOW, .may_wait = may_wait});
    sleet_reading here = sleet_read_here(minter);
    return here.cpu < minter->lanes.cpu_limit
               ? mint(minter, cache, minter->lanes.commit, here, may_wait)
               : mint_otherwise(minter, cache, here, may_wait);
}

SLEET_OUT_OF_LINE int64_t next_by_cas(sleet_minter *minter, uint32_t cpu, bool may_wait)
{
    ptrdiff_t cache = minter->cache_offset;
    if (SLEET_LIKELY(cpu < minter->quick_cpus[SLEET_BY_CAS]))
        return mint(minter, cache, SLEET_BY_CAS, (sleet_reading){cpu, sleet_arch_counter()},
                    may_wait);
    if (SLEET_LIKELY(cpu < minter->quick_cpus[SLEET_BY_SHARED_WORD]))
        return mint(minter, cache, SLEET_BY_SHARED_WORD, (sleet_reading){cpu, sleet_arch_counter()},
                    may_wait);
    return next_anywhere(minter, may_wait);
}

SLEET_INLINE int64_t next(sleet_minter *minter, bool may_wait)
{
    if (SLEET_UNLIKELY(!minter))
        return SLEET_EINVAL;
    /* One comparison picks the commit and the clock, and bounds the CPU number. */
    uint32_t cpu = sleet_arch_rseq_cpu(minter->lanes.rseq_area);
    if (SLEET_LIKELY(cpu < minter->quick_cpus[SLEET_BY_RSEQ])) {
        __builtin_prefetch(sleet_lane_of(&minter->lanes, cpu)); /* a cold call's misses overlap */
        return mint(minter, minter->cache_offset, SLEET_BY_RSEQ,
                    (sleet_reading){cpu, sleet_arch_counter()}, may_wait);
    }
    return cpu < minter->rseq_cpus ? next_by_kernel_clock(minter, cpu, may_wait)
                                   : next_by_cas(minter, cpu, may_wait);
}

HOT int64_t sleet_next(sleet *gen)
{
    return next(sleet_minter_of(gen), true);
}

HOT int64_t sleet_try_next(sleet *gen)
{
    return next(sleet_minter_of(gen), false);
}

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
    return sleet_mint_slowly(minter, (sleet_request){(uint64_t)id, SLEET_NOW, true});
}

int64_t sleet_next_batch(sleet *gen, int64_t *ids, size_t n)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (!minter || (!ids && n))
        return SLEET_EINVAL;
    const sleet_geometry *geometry = &minter->lanes.geometry;
    uint64_t first;
    ptrdiff_t cache = find_cache(minter);
    if (!cache || n == 0 || n > geometry->block || !geometry->step_mask ||
        !step_by_any_scale(minter, cache, sleet_read_here(minter), 0, (n - 1) * geometry->step,
                           &first))
        return sleet_mint_many_slowly(minter, (sleet_request){0, SLEET_NOW, true}, ids, n);
    sleet_geometry_fill(geometry, first, 0, n, ids);
    return (int64_t)n;
}

/* Whether a time is no later than the tick of the thread's last ID, and not negative.
 */
SLEET_INLINE bool is_reached(const sleet_minter *minter, ptrdiff_t cache, int64_t unix_ns)
{
    uint64_t tick = sleet_arch_thread_load(AT(last)) >> minter->lanes.geometry.time_shift;
    return tick && is_current(minter, cache) &&
           (uint64_t)unix_ns < (uint64_t)minter->epoch_ns + (tick + 1) * (uint64_t)minter->tick_ns;
}

SLEET_OUT_OF_LINE int64_t next_at_otherwise(sleet_minter *minter, int64_t unix_ns)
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
    return sleet_mint_slowly(minter, (sleet_request){0, unix_ns, true});
}

int64_t sleet_next_at(sleet *gen, int64_t unix_ns)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (SLEET_LIKELY(minter)) {
        uint32_t cpu = sleet_arch_rseq_cpu(minter->lanes.rseq_area);
        ptrdiff_t cache = minter->cache_offset;
        uint64_t id;
        if (SLEET_LIKELY(cpu < minter->rseq_cpus && is_reached(minter, cache, unix_ns) &&
                         step_on(&minter->lanes, cache, SLEET_BY_RSEQ, cpu,
                                 &sleet_lane_of(&minter->lanes, cpu)->word, &id)))
            return (int64_t)id;
    }
    return next_at_otherwise(minter, unix_ns);
}
