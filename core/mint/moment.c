#include "mint/moment.h"

#include <stdlib.h>

#include "segment/scales.h"

/* Sets the time since boot by `count`, if the scale vouches for it and this CPU's counter has been
 * seen to agree with the kernel's clock. */
static bool read_counter(const sleet_counter_scale *scale, uint64_t count, sleet_lane_state *lane,
                         int64_t *boot_ns)
{
    if (count - scale->count >= scale->span)
        return false;
    *boot_ns = sleet_counter_scale_at(scale, count);
    int64_t age_ns = *boot_ns - (int64_t)sleet_arch_load(&lane->checked_scale_ns);
    if (sleet_is_checked(lane, scale) && llabs(age_ns) <= SLEET_CHECK_LASTS_NS)
        return true;
    if (llabs(sleet_boot_ns() - *boot_ns) > SLEET_CHECK_TOLERANCE_NS)
        return false;
    sleet_arch_store(&lane->checked_scale_ns, (uint64_t)scale->boot_ns);
    return true;
}

/* The lane keeps to the slow path until its counter has passed the check again. */
static void distrust(sleet_lane_state *lane)
{
    if (sleet_arch_load(&lane->checked_scale_ns))
        sleet_arch_store(&lane->checked_scale_ns, 0);
    if (sleet_arch_load(&lane->line.span))
        sleet_arch_store(&lane->line.span, 0);
}

/* A damaged snapshot gives way to one that refuses every call. */
static void read_snapshot(const sleet_minter *minter, sleet_snapshot *snapshot)
{
    const sleet_layout *layout = &minter->options->layout;
    sleet_latch_read(minter->latch, snapshot, sizeof *snapshot);
    if (SLEET_UNLIKELY(!sleet_snapshot_is_plausible(snapshot, layout)))
        *snapshot =
            (sleet_snapshot){.map = {INT64_MAX, minter->epoch_ns, 0},
                             .fence = {.last_tick = layout->last_tick, .refusal = SLEET_EIO}};
}

void sleet_read_moment(const sleet_minter *minter, sleet_reading here, sleet_moment *moment)
{
    sleet_snapshot snapshot;
    read_snapshot(minter, &snapshot);
    sleet_lane_state *lane =
        here.cpu < minter->lanes.cpu_limit ? sleet_lane_of(&minter->lanes, here.cpu) : NULL;
    int64_t boot_ns;
    bool by_counter = lane && read_counter(&snapshot.scale, here.count, lane, &boot_ns);
    if (!by_counter)
        boot_ns = sleet_boot_ns();
    if (!by_counter && lane)
        distrust(lane);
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
        by_counter ? sleet_counts_in(&snapshot.scale, sleet_min(moment->left_ns, SLEET_MS_NS)) : 0;
    moment->fence = snapshot.fence;
}

void sleet_leave_scale(const sleet_minter *minter, sleet_lane_state *state, sleet_reading here,
                       const sleet_moment *moment)
{
    const sleet_lanes *lanes = &minter->lanes;
    struct sleet_line_time time;
    bool holds = sleet_line_read(&state->line, lanes->shape, here.count, &time) &&
                 (!time.limit || time.tick <= time.limit >> lanes->geometry.time_shift);
    if (moment->lasts && !holds)
        sleet_renew_scales(lanes, minter->latch, &minter->options->layout, state);
}
