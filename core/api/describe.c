/* What a generator tells of itself. */
#include "api/generator.h"

static int64_t per_second(const sleet *gen, uint64_t per_tick)
{
    return (int64_t)per_tick * 1000 / gen->options.layout.info.tick_ms;
}

int sleet_describe(sleet *gen, sleet_description *description, size_t size)
{
    if (!gen || !description)
        return SLEET_EINVAL;
    const sleet_geometry *geometry = &gen->lanes.geometry;
    uint64_t own_blocks = geometry->strict ? 1 : geometry->lanes;
    sleet_description ours = {
        .datacenter = sleet_max(gen->options.datacenter, -1),
        .machine = sleet_max(gen->options.machine, -1),
        .machines = gen->options.machines,
        .lanes = (int64_t)geometry->lanes,
        .block = (int64_t)geometry->block,
        .spares = (int64_t)geometry->spares,
        .assured_per_second = geometry->strict ? 0 : per_second(gen, geometry->block),
        .thread_per_second = per_second(gen, (1 + geometry->spares) * geometry->block),
        .total_per_second = per_second(gen, (own_blocks + geometry->spares) * geometry->block),
        .order = geometry->strict ? "strict" : "thread",
        .clock = gen->uses_counter ? "tsc" : "kernel",
        .clock_reason = gen->clock_reason,
        .commit = gen->lanes.rseq ? "rseq" : "cas",
        .commit_reason = gen->commit_reason,
        .registry = gen->registry.address.text,
        .window_ns = gen->registry.window_ns,
    };
    if (gen->serial) {
        if (sleet_lanes_are_forked(&gen->lanes))
            return SLEET_EFORKED;
        sleet_report report = sleet_keeper_report(&gen->keeper);
        ours.datacenter = report.datacenter;
        ours.machine = report.machine;
    }
    sleet_copy_out(description, size, &ours, sizeof ours);
    return 0;
}

const sleet_lane *sleet_lane_at(const sleet *gen, size_t sub_id)
{
    return gen && sub_id < gen->topology.lane_count ? &gen->topology.lanes[sub_id] : NULL;
}

const sleet_layout *sleet_layout_of(const sleet *gen)
{
    return gen ? &gen->options.layout : NULL;
}

/* From the moment to the end of `tick`, which is at most the layout's last. */
static int64_t ms_left(const sleet *gen, const sleet_moment *moment, int64_t tick)
{
    if (tick < moment->tick)
        return 0;
    return (tick - moment->tick) * gen->options.layout.info.tick_ms + moment->left_ns / SLEET_MS_NS;
}

int sleet_stats(sleet *gen, sleet_statistics *statistics, size_t size)
{
    int status = statistics ? sleet_prepare_thread(gen) : SLEET_EINVAL;
    if (status != 0)
        return status;
    sleet_statistics ours = sleet_keeper_report(&gen->keeper).statistics;
    sleet_cells_count(&gen->lanes, &ours.borrows, &ours.waits);

    sleet_moment moment;
    sleet_read_moment(&gen->clock, 0, NULL, &moment);
    ours.remaining_ms = ms_left(gen, &moment, moment.fence.last_tick);
    if (!gen->registry.operations)
        ours.fence_ns = INT64_MAX;
    else if (moment.fence.refusal != SLEET_ELEASE && moment.tick <= moment.fence.mark)
        ours.fence_ns = (moment.fence.mark - moment.tick) * gen->clock.tick_ns + moment.left_ns;
    sleet_copy_out(statistics, size, &ours, sizeof ours);
    return 0;
}
