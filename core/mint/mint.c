/* Minting. Every ID comes from one compare-and-swap that raises a word to it, and four things hold:
 *
 *   1. A word only rises, so no slot that it has passed is handed out again.
 *   2. A block of a tick belongs to one word: its lane's, or the one that its borrower chose.
 *   3. A word enters a tick only where floor < tick <= mark. That tick is then ours for good.
 *   4. An ID is above its thread's last.
 *
 * From the quickest case to the slowest:
 *
 *   step_on             the word is still this thread's last ID, in this tick: add one (steps.h)
 *   step_by_scale       a new tick, from the scale beside the word (lanes/tick_scale.h)
 *   sleet_mint_slowly   the snapshot, spares, a thread's first call, and waiting (slow.c)
 *
 * The thread's cache only decides what to try, so a signal handler that changes it does no harm. */
#include "mint/slow.h"
#include "mint/steps.h"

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
SLEET_HOT __attribute__((aligned(1024))) SLEET_OUT_OF_LINE int64_t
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

SLEET_HOT int64_t sleet_next(sleet *gen)
{
    return next(sleet_minter_of(gen), true);
}

SLEET_HOT int64_t sleet_try_next(sleet *gen)
{
    return next(sleet_minter_of(gen), false);
}
