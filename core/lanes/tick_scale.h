/* The clock and the fence, boiled down to fit beside a lane's word.
 *
 * The snapshot is three more cache lines on another page, and a cold call pays for each. So a call
 * that has read it leaves this behind for the ticks to come.
 *
 * Any thread may write it, and be stopped or killed halfway; the checksum shows a mix of two. But
 * only the time rests on that. Uniqueness rests on `limit`, one word that holds the mark and the
 * machine ID of one claim. It is written only once the lane's word is above that claim's floor, and
 * words only rise, so a new first ID that is above the word and at most `limit` is inside the
 * fence.
 */
#ifndef SLEET_TICK_SCALE_H
#define SLEET_TICK_SCALE_H

#include "lanes/lanes.h"

/* A plain sum would miss a mix of two scales whose `count` and `span` end at one count, as most do.
 */
SLEET_INLINE uint64_t sleet_tick_scale_sum(const sleet_tick_scale *scale)
{
    return scale->limit + scale->count + __builtin_bswap64(scale->span) +
           scale->tick * UINT32_C(0x6a09e667) + scale->ticks_per_count +
           (scale->counts_per_ms << 20);
}

/* The lane's first ID in the tick of `count`, or 0 if the scale does not vouch for one. *lasts more
 * counts are in that tick too, and make a millisecond at most. The loads need no order. */
SLEET_INLINE uint64_t sleet_tick_scale_read(const sleet_tick_scale *stored, unsigned time_shift,
                                            uint64_t count, uint64_t *lasts)
{
    sleet_tick_scale scale = {
        sleet_arch_load(&stored->limit),           sleet_arch_load(&stored->tick),
        sleet_arch_load(&stored->count),           sleet_arch_load(&stored->span),
        sleet_arch_load(&stored->ticks_per_count), sleet_arch_load(&stored->counts_per_ms),
        sleet_arch_load(&stored->checksum),
    };
    sleet_wide ticks = (sleet_wide)(count - scale.count) * scale.ticks_per_count;
    uint64_t tick = scale.tick + (uint64_t)(ticks >> 64), mark = scale.limit >> time_shift;
    *lasts = (uint64_t)((sleet_wide) ~(uint64_t)ticks * scale.counts_per_ms >> 64);
    if (SLEET_UNLIKELY(count - scale.count >= scale.span || tick > mark ||
                       scale.checksum != sleet_tick_scale_sum(&scale)))
        return 0;
    return scale.limit - ((mark - tick) << time_shift);
}

static inline void sleet_tick_scale_write(sleet_tick_scale *stored, const sleet_tick_scale *scale)
{
    /* Orders the caller's look at the word before `limit`; pairs with the reader's commit, which
     * depends on `limit` and fails on any older word. */
    sleet_arch_release();
    sleet_arch_store(&stored->limit, scale->limit);
    sleet_arch_store(&stored->tick, scale->tick);
    sleet_arch_store(&stored->count, scale->count);
    sleet_arch_store(&stored->span, scale->span);
    sleet_arch_store(&stored->ticks_per_count, scale->ticks_per_count);
    sleet_arch_store(&stored->counts_per_ms, scale->counts_per_ms);
    sleet_arch_store(&stored->checksum, sleet_tick_scale_sum(scale));
}

#endif
