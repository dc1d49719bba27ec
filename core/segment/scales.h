/* Tick scales: the clock and the fence, boiled down to fit beside a word. sleet_inline.h reads
 * them.
 *
 * The snapshot is three more cache lines on another page, and a cold call would pay for each. So
 * the keeper leaves a scale beside every word that is in use.
 *
 * Any thread may write one, and be stopped or killed halfway; the checksum shows a mix of two. But
 * only the time rests on that. Uniqueness rests on `limit`, one word that holds the mark and the
 * machine ID of one claim. It is written only once the word is above that claim's floor, and words
 * only rise, so a new first ID that is above the word and at most `limit` is inside the fence. */
#ifndef SLEET_SCALES_H
#define SLEET_SCALES_H

#include "segment/format.h"

/* Renews `only`, or with NULL every scale that is in use, so that a quiet word keeps its quick
 * path. The keeper does that after it has published the clock. It takes no lock and never waits. */
void sleet_renew_scales(const sleet_lanes *lanes, const sleet_latch *latch,
                        const sleet_layout *layout, sleet_lane_state *only);

/* Whether a call on the lane's CPU has seen its counter agree with this scale, or with an earlier
 * one that leads on to it. */
static inline bool sleet_is_checked(const sleet_lane_state *lane, const sleet_counter_scale *scale)
{
    int64_t checked_ns = (int64_t)sleet_arch_load(&lane->checked_scale_ns);
    return checked_ns && checked_ns >= scale->unbroken_since_ns;
}

static inline uint64_t sleet_counts_in(const sleet_counter_scale *scale, int64_t ns)
{
    return (uint64_t)((sleet_wide)(uint64_t)ns * scale->counts_per_ns >> 32);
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

#endif
