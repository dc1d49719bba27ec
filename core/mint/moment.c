#include "mint/moment.h"

#include <stdlib.h>

#include "segment/scales.h"

/* A tick scale is written anew this long before it ends, so that a busy lane always has one. */
enum { RENEWAL_MS = 50 };

/* Time since boot: by `count` where the scale vouches for it and this CPU's counter has been seen
 * to agree with the kernel's clock, and by that clock otherwise. Returns for how much longer the
 * counter is good, or 0 if it was not used. */
static int64_t read_boot_ns(const sleet_counter_scale *scale, uint64_t count,
                            sleet_lane_state *lane, int64_t *boot_ns)
{
    if (count - scale->count >= scale->span || !lane) {
        *boot_ns = sleet_boot_ns();
        return 0;
    }
    *boot_ns = sleet_counter_scale_at(scale, count);
    int64_t checked_ns = (int64_t)sleet_arch_load(&lane->checked_scale_ns);
    if (checked_ns < scale->unbroken_since_ns || checked_ns > *boot_ns + SLEET_CHECK_LASTS_NS ||
        checked_ns < *boot_ns - SLEET_CHECK_LASTS_NS + 2 * RENEWAL_MS * SLEET_MS_NS) {
        int64_t kernel_ns = sleet_boot_ns();
        if (llabs(kernel_ns - *boot_ns) > SLEET_CHECK_TOLERANCE_NS) {
            *boot_ns = kernel_ns;
            return 0;
        }
        sleet_arch_store(&lane->checked_scale_ns, (uint64_t)(checked_ns = scale->boot_ns));
    }
    return sleet_max(
        sleet_min(scale->boot_ns + SLEET_SCALE_LASTS_NS, checked_ns + SLEET_CHECK_LASTS_NS) -
            *boot_ns,
        1);
}

/* Whether the lane's scale holds for a while yet. */
static bool has_scale(const sleet_minter *minter, const sleet_lane_state *lane,
                      const sleet_counter_scale *scale, uint64_t count, int64_t good_ns)
{
    uint64_t unused,
        soon = count + sleet_counts_in(scale, sleet_min(good_ns / 2, RENEWAL_MS * SLEET_MS_NS));
    unsigned shift = minter->lanes.geometry.time_shift;
    return count >= sleet_arch_load(&lane->scale.count) &&
           sleet_tick_scale_read(&lane->scale, shift, soon, &unused);
}

static void leave_scale(const sleet_minter *minter, sleet_reading here,
                        const sleet_snapshot *snapshot, uint64_t latch_word,
                        const sleet_moment *moment, int64_t good_ns)
{
    const sleet_lanes *lanes = &minter->lanes;
    const sleet_geometry *geometry = &lanes->geometry;
    const sleet_fence *fence = &snapshot->fence;
    sleet_lane_state *lane = sleet_lane_of(lanes, here.cpu);
    uint64_t word = sleet_arch_load(geometry->strict ? &lanes->shared->lane.word : &lane->word);
    uint64_t slot = geometry->strict ? 0 : sleet_lane_first_slot(lanes, lane);
    if (!sleet_is_above_floor(lanes, fence, word) || slot == SLEET_NO_SLOT ||
        !sleet_allows_scales(snapshot, minter->tick_ns) ||
        has_scale(minter, lane, &snapshot->scale, here.count, good_ns))
        return;

    uint64_t elapsed = sleet_counts_in(&snapshot->scale, minter->tick_ns - moment->left_ns);
    sleet_tick_scale scale = {
        .limit = sleet_scale_limit(geometry, fence, slot),
        .tick = (uint64_t)moment->tick,
        .count = here.count - elapsed,
        .span = elapsed + sleet_counts_in(&snapshot->scale, good_ns),
        .ticks_per_count = sleet_ticks_per_count(&snapshot->scale, minter->tick_ns),
        .counts_per_ms = sleet_counts_in(&snapshot->scale, SLEET_MS_NS),
    };
    sleet_tick_scale_write(&lane->scale, &scale);
    if (sleet_scales_are_overtaken(minter->latch, latch_word))
        sleet_arch_store(&lane->scale.span, 0);
}

/* A damaged snapshot gives way to one that refuses every call. */
static uint64_t read_snapshot(const sleet_minter *minter, sleet_snapshot *snapshot)
{
    const sleet_layout *layout = &minter->options->layout;
    uint64_t latch_word = sleet_latch_read(minter->latch, snapshot, sizeof *snapshot);
    if (SLEET_UNLIKELY(!sleet_snapshot_is_plausible(snapshot, layout)))
        *snapshot =
            (sleet_snapshot){.map = {INT64_MAX, minter->epoch_ns, 0},
                             .fence = {.last_tick = layout->last_tick, .refusal = SLEET_EIO}};
    return latch_word;
}

void sleet_read_moment(const sleet_minter *minter, sleet_reading here, sleet_moment *moment)
{
    sleet_snapshot snapshot;
    uint64_t latch_word = read_snapshot(minter, &snapshot);
    sleet_lane_state *lane =
        here.cpu < minter->lanes.cpu_limit ? sleet_lane_of(&minter->lanes, here.cpu) : NULL;
    int64_t boot_ns, good_ns = read_boot_ns(&snapshot.scale, here.count, lane, &boot_ns);
    int64_t time_ns = sleet_time_map_at(&snapshot.map, boot_ns) - minter->epoch_ns;

    /* Division by multiplying, which falls short by one at most. */
    moment->tick = (int64_t)((sleet_wide)(uint64_t)time_ns * minter->tick_reciprocal >> 64);
    moment->left_ns = (moment->tick + 1) * minter->tick_ns - time_ns;
    if (moment->left_ns <= 0) {
        moment->tick++;
        moment->left_ns += minter->tick_ns;
    }
    /* However long the tick, a thread sees the keeper's news within a millisecond. */
    moment->lasts =
        good_ns ? sleet_counts_in(&snapshot.scale, sleet_min(moment->left_ns, SLEET_MS_NS)) : 0;
    moment->fence = snapshot.fence;
    /* For a reading from before the map began, the map gives its own start. That is a true time for
     * this call, but not the time at `here.count`. */
    if (good_ns && lane && boot_ns >= snapshot.map.boot_ns)
        leave_scale(minter, here, &snapshot, latch_word, moment, good_ns);
}

void sleet_read_fence(const sleet_minter *minter, int64_t tick, sleet_moment *moment)
{
    sleet_snapshot snapshot;
    read_snapshot(minter, &snapshot);
    *moment = (sleet_moment){.tick = tick, .fence = snapshot.fence};
}
