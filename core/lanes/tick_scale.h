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

#include <sleet_inline.h>

#include "lanes/lanes.h"

/* A longer tick has too many counts for the precision of ticks_per_count. */
#define SLEET_SCALED_TICK_MAX_NS SLEET_SECOND_NS

/* The checksum is rotated at each step: a plain sum would miss a mix of two scales whose `count`
 * and `span` end at one count, as most do. */
SLEET_INLINE uint64_t sleet_tick_scale_load(const uint64_t *word, uint64_t *sum)
{
    uint64_t value = sleet_arch_load(word);
    *sum = sleet_line_mix(*sum, value);
    return value;
}

/* The lane's first ID in the tick of `count`, or 0 if the scale does not vouch for one. *lasts more
 * counts are in that tick too, and make a millisecond at most. The loads need no order. */
SLEET_INLINE uint64_t sleet_tick_scale_read(const sleet_tick_scale *scale, unsigned time_shift,
                                            uint64_t count, uint64_t *lasts)
{
    uint64_t sum = 0, counts = count - sleet_tick_scale_load(&scale->count, &sum);
    if (SLEET_UNLIKELY(counts >= sleet_tick_scale_load(&scale->span, &sum)))
        return 0;
    sleet_wide ticks = (sleet_wide)counts * sleet_tick_scale_load(&scale->ticks_per_count, &sum);
    uint64_t tick = sleet_tick_scale_load(&scale->tick, &sum) + (uint64_t)(ticks >> 64);
    *lasts = (uint64_t)((sleet_wide) ~(uint64_t)ticks *
                            sleet_tick_scale_load(&scale->counts_per_ms, &sum) >>
                        64);
    uint64_t limit = sleet_tick_scale_load(&scale->limit, &sum), mark = limit >> time_shift;
    if (SLEET_UNLIKELY(tick > mark || sum != sleet_arch_load(&scale->checksum)))
        return 0;
    return limit - ((mark - tick) << time_shift);
}

SLEET_INLINE void sleet_tick_scale_store(uint64_t *word, uint64_t value, uint64_t *sum)
{
    sleet_arch_store(word, value);
    *sum = sleet_line_mix(*sum, value);
}

static inline void sleet_tick_scale_write(sleet_tick_scale *stored, const sleet_tick_scale *scale)
{
    /* Orders the caller's look at the word before `limit`; pairs with the reader's commit, which
     * depends on `limit` and fails on any older word. */
    sleet_arch_release();
    uint64_t sum = 0;
    sleet_tick_scale_store(&stored->count, scale->count, &sum);
    sleet_tick_scale_store(&stored->span, scale->span, &sum);
    sleet_tick_scale_store(&stored->ticks_per_count, scale->ticks_per_count, &sum);
    sleet_tick_scale_store(&stored->tick, scale->tick, &sum);
    sleet_tick_scale_store(&stored->counts_per_ms, scale->counts_per_ms, &sum);
    sleet_tick_scale_store(&stored->limit, scale->limit, &sum);
    sleet_arch_store(&stored->checksum, sum);
}

#endif
