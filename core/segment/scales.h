/* From the snapshot to tick scales (lanes/tick_scale.h): what the lanes and the streams share, and
 * the renewal of the streams'. */
#ifndef SLEET_SCALES_H
#define SLEET_SCALES_H

#include "lanes/tick_scale.h"
#include "segment/format.h"

/* Renews the scale of each stream that has been used, so that a quiet one keeps its quick path. The
 * keeper calls it after it has published the clock. It takes no lock and never waits. */
void sleet_renew_streams(const sleet_lanes *lanes, const sleet_latch *latch,
                         const sleet_layout *layout);

/* The same for one stream, on which an ID has just been minted. */
void sleet_renew_stream(const sleet_lanes *lanes, const sleet_latch *latch,
                        const sleet_layout *layout, sleet_lane_state *stream);

static inline uint64_t sleet_counts_in(const sleet_counter_scale *scale, int64_t ns)
{
    return (uint64_t)((sleet_wide)(uint64_t)ns * scale->counts_per_ns >> 32);
}

static inline uint64_t sleet_ticks_per_count(const sleet_counter_scale *scale, int64_t tick_ns)
{
    return (uint64_t)(((sleet_wide)scale->ns_per_count << 32) / (uint64_t)tick_ns) + 1;
}

/* A stray write can leave anything in the snapshot. This passes every one that a keeper publishes,
 * and none that would overflow a call's arithmetic or give it a code that passes for an ID. */
static inline bool sleet_snapshot_is_plausible(const sleet_snapshot *snapshot,
                                               const sleet_layout *layout)
{
    const uint64_t longest_ns = INT64_MAX / 8, last_tick = (uint64_t)layout->last_tick;
    const int64_t latest_ns = INT64_C(9100000000) * SLEET_SECOND_NS;
    const sleet_fence *fence = &snapshot->fence;
    const sleet_time_map *map = &snapshot->map;
    return (uint64_t)snapshot->scale.boot_ns <= longest_ns &&
           (uint64_t)map->boot_ns <= longest_ns &&
           map->time_ns >= layout->info.epoch_ms * SLEET_MS_NS && map->time_ns <= latest_ns &&
           map->lead_ns >= 0 && (uint64_t)fence->floor <= last_tick &&
           (uint64_t)fence->mark <= last_tick && fence->last_tick <= layout->last_tick &&
           !(fence->node >> layout->shift[SLEET_FIELD_TIME]) &&
           (!fence->refusal || fence->refusal == SLEET_ECLOCK || fence->refusal == SLEET_ELEASE);
}

/* Whether time runs at one rate, and some ticks are open. */
static inline bool sleet_allows_scales(const sleet_snapshot *snapshot, int64_t tick_ns)
{
    return !snapshot->fence.refusal && snapshot->fence.mark > snapshot->fence.floor &&
           snapshot->map.lead_ns <= SLEET_BREAK_NS && tick_ns <= SLEET_SCALED_TICK_MAX_NS;
}

/* Only then is a scale's `limit` safe beside this word. */
static inline bool sleet_is_above_floor(const sleet_lanes *lanes, const sleet_fence *fence,
                                        uint64_t word)
{
    return word != SLEET_WORD_NO_LANE &&
           (int64_t)(word >> lanes->geometry.time_shift) > fence->floor;
}

/* The `limit` of a word whose own block starts at `slot`. */
static inline uint64_t sleet_scale_limit(const sleet_geometry *geometry, const sleet_fence *fence,
                                         uint64_t slot)
{
    return ((uint64_t)fence->mark << geometry->time_shift | fence->node) +
           sleet_slot_offset(geometry, slot);
}

/* After scales are written: whether they must be voided again. Either the keeper voids them after
 * any news, or we see here that there may be some. Pairs with the barrier after the keeper has
 * published. A fork that has zeroed the segment meanwhile shows too. */
static inline bool sleet_scales_are_overtaken(const sleet_latch *latch, uint64_t latch_word)
{
    sleet_arch_barrier();
    return sleet_arch_load(&latch->word) != latch_word;
}

#endif
