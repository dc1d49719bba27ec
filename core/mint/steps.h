/* The two quick ways to an ID. Neither reads the snapshot, and either may fail for any reason. */
#ifndef SLEET_STEPS_H
#define SLEET_STEPS_H

#include "lanes/tick_scale.h"
#include "mint/thread_cache.h"

/* `cache` is the distance of this thread's cache from the thread pointer. */
#define AT(field) (cache + (ptrdiff_t)offsetof(sleet_thread_cache, field))

/* The cache may still be about an earlier generator, which may even have had the same segment. */
SLEET_INLINE bool is_current(const sleet_minter *minter, ptrdiff_t cache)
{
    return SLEET_LIKELY(sleet_arch_thread_load(AT(serial)) == sleet_serial(minter));
}

SLEET_INLINE bool is_same_tick(const sleet_minter *minter, ptrdiff_t cache, sleet_commit commit,
                               sleet_reading here)
{
    uint64_t counts = sleet_cached_count(commit, here) - sleet_arch_thread_load(AT(count));
    return SLEET_LIKELY(counts < sleet_arch_thread_load(AT(lasts))) && is_current(minter, cache);
}

/* Needs no fence: it succeeds only on a word that holds a real ID, and keeps to that ID's block. */
SLEET_INLINE bool step_on(const sleet_lanes *lanes, ptrdiff_t cache, sleet_commit commit,
                          uint32_t cpu, uint64_t *word, uint64_t *id)
{
    uint64_t last = sleet_arch_thread_load(AT(last));
    *id = last + lanes->geometry.step;
    if (SLEET_UNLIKELY(!(*id & lanes->geometry.step_mask)) ||
        SLEET_UNLIKELY(!sleet_commit_id(lanes, commit, cpu, word, last, *id)))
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

/* 0 if the thread has no cache yet, or the generator none at all. */
SLEET_INLINE ptrdiff_t find_cache(const sleet_minter *minter)
{
    if (SLEET_LIKELY(minter->cache_offset) || !minter->latch)
        return minter->cache_offset;
    const sleet_thread_cache *allocated = sleet_thread_cache_find(minter);
    return allocated ? sleet_arch_thread_offset(allocated) : 0;
}

#endif
