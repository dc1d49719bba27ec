/* Making tick scales (lanes/tick_scale.h) from the snapshot. */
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
