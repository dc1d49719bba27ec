#include "segment/scales.h"

#include "lanes/streams.h"

/* All but `limit`. It follows from the snapshot alone: no clock is read, so it does not matter on
 * which CPU this runs, and two writers with one snapshot write the same. */
static bool make_scale(const sleet_lanes *lanes, const sleet_snapshot *snapshot,
                       const sleet_layout *layout, sleet_tick_scale *scale)
{
    const sleet_counter_scale *counter = &snapshot->scale;
    int64_t tick_ns = layout->info.tick_ms * SLEET_MS_NS;
    /* From the later of the two instants at which the counter's scale and the map begin. */
    int64_t boot_ns = sleet_max(counter->boot_ns, snapshot->map.boot_ns);
    uint64_t used = sleet_counts_in(counter, boot_ns - counter->boot_ns);
    int64_t time_ns =
        sleet_time_map_at(&snapshot->map, boot_ns) - layout->info.epoch_ms * SLEET_MS_NS;
    if (!sleet_allows_scales(snapshot, tick_ns) || used >= counter->span || time_ns < tick_ns)
        return false;

    uint64_t elapsed = sleet_counts_in(counter, time_ns % tick_ns);
    *scale = (sleet_tick_scale){
        .tick = (uint64_t)(time_ns / tick_ns),
        .count = counter->count + used - elapsed,
        .span = elapsed + counter->span - used,
        .ticks_per_count = sleet_ticks_per_count(counter, tick_ns),
        .shape = lanes->stream_shape,
    };
    return true;
}

static void renew(const sleet_lanes *lanes, const sleet_latch *latch, const sleet_layout *layout,
                  sleet_lane_state *streams, size_t count)
{
    sleet_snapshot snapshot;
    sleet_tick_scale scale;
    uint64_t latch_word = sleet_latch_read(latch, &snapshot, sizeof snapshot);
    if (!sleet_snapshot_is_plausible(&snapshot, layout) ||
        !make_scale(lanes, &snapshot, layout, &scale))
        return;

    for (sleet_lane_state *stream = streams; stream < streams + count; stream++) {
        if (!sleet_is_above_floor(lanes, &snapshot.fence, sleet_arch_load(&stream->word)))
            continue;
        /* With no block of its own, a stream may only go on in the block that its word is in. */
        uint64_t slot = sleet_stream_first_slot(lanes, stream);
        scale.limit =
            slot == SLEET_NO_SLOT ? 0 : sleet_scale_limit(&lanes->geometry, &snapshot.fence, slot);
        sleet_tick_scale_write(&stream->scale, &scale);
    }
    if (sleet_scales_are_overtaken(latch, latch_word))
        for (sleet_lane_state *stream = streams; stream < streams + count; stream++)
            sleet_arch_store(&stream->scale.span, 0);
}

void sleet_renew_streams(const sleet_lanes *lanes, const sleet_latch *latch,
                         const sleet_layout *layout)
{
    /* The shared word has a shape only once it has been used as a stream. */
    if (lanes->stream_count || sleet_arch_load(&lanes->streams->scale.shape))
        renew(lanes, latch, layout, lanes->streams, sleet_streams_in_use(lanes));
}

void sleet_renew_stream(const sleet_lanes *lanes, const sleet_latch *latch,
                        const sleet_layout *layout, sleet_lane_state *stream)
{
    renew(lanes, latch, layout, stream, 1);
}
