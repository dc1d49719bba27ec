#include "segment/scales.h"

/* A longer tick has too many counts for the precision of ticks_per_count. */
#define TICK_MAX_NS SLEET_SECOND_NS

/* All of a scale but `limit`. It follows from the snapshot alone: no clock is read, so it does not
 * matter on which CPU this runs, and two writers with one snapshot write the same. False unless
 * time runs at one rate, and some ticks are open. */
static bool make_scale(const sleet_snapshot *snapshot, const sleet_layout *layout,
                       sleet_stream *scale)
{
    const sleet_counter_scale *counter = &snapshot->scale;
    int64_t tick_ns = layout->info.tick_ms * SLEET_MS_NS;
    if (!sleet_snapshot_is_plausible(snapshot, layout) || snapshot->fence.refusal ||
        snapshot->fence.mark <= snapshot->fence.floor || snapshot->map.lead_ns > SLEET_BREAK_NS ||
        tick_ns > TICK_MAX_NS)
        return false;
    /* From the later of the two instants at which the counter's scale and the map begin. */
    int64_t boot_ns = sleet_max(counter->boot_ns, snapshot->map.boot_ns);
    uint64_t used = sleet_counts_in(counter, boot_ns - counter->boot_ns);
    int64_t time_ns =
        sleet_time_map_at(&snapshot->map, boot_ns) - layout->info.epoch_ms * SLEET_MS_NS;
    if (used >= counter->span || time_ns < tick_ns)
        return false;

    uint64_t elapsed = sleet_counts_in(counter, time_ns % tick_ns);
    scale->tick = (uint64_t)(time_ns / tick_ns);
    scale->count = counter->count + used - elapsed;
    scale->span = elapsed + counter->span - used;
    scale->ticks_per_count =
        (uint64_t)(((sleet_wide)counter->ns_per_count << 32) / (uint64_t)tick_ns) + 1;
    return true;
}

/* Only beside a word that the present claim has minted on is `limit` safe. And the keeper cannot
 * read another CPU's counter, so a lane waits until a call there has seen it right. */
static bool may_have_scale(const sleet_lanes *lanes, const sleet_snapshot *snapshot,
                           const sleet_lane_state *state)
{
    uint64_t word = sleet_arch_load(&state->line.word);
    int64_t tick = (int64_t)(word >> lanes->geometry.time_shift);
    if (word == SLEET_WORD_NO_LANE ||
        ((tick <= snapshot->fence.floor || tick < snapshot->fence.since) &&
         !SLEET_MUTATED(scale_below_floor)))
        return false;
    return !sleet_is_cpus_lane(lanes, state) || SLEET_MUTATED(unchecked_lanes_renewed) ||
           sleet_is_checked(state, &snapshot->scale);
}

static void store_and_mix(uint64_t *word, uint64_t value, uint64_t *sum)
{
    sleet_arch_store(word, value);
    *sum = sleet_line_mix(*sum, value);
}

static void write_scale(const sleet_lanes *lanes, const sleet_snapshot *snapshot,
                        const sleet_stream *scale, sleet_lane_state *state)
{
    if (!may_have_scale(lanes, snapshot, state))
        return;
    /* With no block of its own, a word may only go on in the block that it is in. */
    const sleet_geometry *geometry = &lanes->geometry;
    uint64_t slot = sleet_first_slot(lanes, state), limit = 0, sum = 0;
    if (slot != SLEET_NO_SLOT)
        limit = ((uint64_t)snapshot->fence.mark << geometry->time_shift | snapshot->fence.node) +
                sleet_slot_offset(geometry, slot);
    /* Orders the look at the word before `limit`; pairs with the reader's swap, which depends on
     * `limit` and fails on any older word. */
    sleet_arch_release();
    sleet_stream *line = &state->line;
    store_and_mix(&line->count, scale->count, &sum);
    store_and_mix(&line->span, scale->span, &sum);
    store_and_mix(&line->ticks_per_count, scale->ticks_per_count, &sum);
    store_and_mix(&line->tick, scale->tick, &sum);
    store_and_mix(&line->shape, lanes->shape, &sum);
    store_and_mix(&line->limit, limit, &sum);
    sleet_arch_store(&line->checksum, sum);
}

void sleet_renew_scales(const sleet_lanes *lanes, const sleet_latch *latch,
                        const sleet_layout *layout, sleet_lane_state *only)
{
    sleet_snapshot snapshot;
    sleet_stream scale;
    uint64_t latch_word = sleet_latch_read(latch, &snapshot, sizeof snapshot);
    if (!make_scale(&snapshot, layout, &scale) || (!only && SLEET_MUTATED(scales_not_renewed)))
        return;
    if (only)
        write_scale(lanes, &snapshot, &scale, only);
    for (uint32_t i = 0; !only && sleet_lanes_at(lanes, i); i++)
        write_scale(lanes, &snapshot, &scale, sleet_lanes_at(lanes, i));

    /* Either the keeper voids the scales after any news, or we see here that there may be some.
     * Pairs with the barrier after it has published. A fork that has zeroed the segment shows too.
     */
    sleet_arch_barrier();
    if (sleet_arch_load(&latch->word) == latch_word)
        return;
    if (only)
        sleet_arch_store(&only->line.span, 0);
    else
        sleet_lanes_forget_scales(lanes);
}
