/* What a generator tells of itself. */
#include <stdio.h>

#include "api/generator.h"
#include "base/error.h"
#include "keeper/state.h"
#include "mint/slow.h"
#include "mint/wait.h"

static int64_t per_second(const sleet *gen, uint64_t per_tick)
{
    return (int64_t)per_tick * 1000 / gen->options.layout.info.tick_ms;
}

int sleet_describe(sleet *gen, sleet_description *description, size_t size)
{
    if (!gen || !description)
        return SLEET_EINVAL;
    const sleet_geometry *geometry = &gen->minter.lanes.geometry;
    uint64_t own_blocks = geometry->strict ? 1 : geometry->lanes;
    sleet_description ours = {
        .datacenter = sleet_max(gen->options.datacenter, -1),
        .machine = sleet_max(gen->options.machine, -1),
        .machines = gen->options.machines,
        .lanes = (int64_t)gen->topology.lane_count,
        .block = (int64_t)geometry->block,
        .spares = (int64_t)geometry->spares,
        .assured_per_second = geometry->strict ? 0 : per_second(gen, geometry->block),
        .thread_per_second = per_second(gen, (1 + geometry->spares) * geometry->block),
        .total_per_second = per_second(gen, (own_blocks + geometry->spares) * geometry->block),
        .order = geometry->strict ? "strict" : "thread",
        .clock = sleet_has_manual_clock(gen) ? "manual"
                 : gen->minter.uses_counter  ? "tsc"
                                             : "kernel",
        .clock_reason = gen->clock_reason,
        .commit = "cas",
        .commit_reason = "a locked compare-and-swap, which any CPU may use",
        .registry = gen->registry.address.text,
        .window_ns = gen->registry.window_ns,
        .share = gen->segment.path    ? gen->segment.path
                 : gen->options.share ? gen->place.directory
                                      : "off",
        .timeout_ns = gen->options.timeout_ns,
        .streams = geometry->strict ? 0 : gen->options.streams,
    };
    int status = gen->minter.process ? sleet_prepare_process(&gen->minter) : 0;
    if (status != 0)
        return status;
    if (gen->segment.start) {
        sleet_keeper_state state;
        sleet_state_read(&gen->keeper, &state);
        ours.datacenter = state.datacenter;
        ours.machine = state.machine;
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

static void read_statistics(sleet *gen, sleet_statistics *ours)
{
    sleet_keeper_state state;
    sleet_state_read(&gen->keeper, &state);
    const sleet_timeline *timeline = &state.timeline;
    const sleet_counter_scale *scale = &state.calibration.scale;
    *ours = (sleet_statistics){
        .clock_offset_ns = timeline->now_ns - timeline->wall_ns,
        .steps_back = timeline->steps_back,
        .steps_forward = timeline->steps_forward,
        .registry_errors = state.registry_errors,
        .claims = state.claims,
        .counter_in_use = state.calibration.wanted && scale->span &&
                          sleet_boot_ns() - scale->boot_ns < SLEET_SCALE_LASTS_NS,
        .stalled = timeline->stall != SLEET_RUNNING,
        .keeping = state.keeper == gen->segment.member,
        .takeovers = state.keepers ? state.keepers - 1 : 0,
        .keeper_pid = state.keeper ? state.keeper_pid : 0,
    };
    snprintf(ours->last_error, sizeof ours->last_error, "%.255s",
             sleet_latch_is_full(&gen->segment.start->latch) ? SLEET_NO_COPY_MESSAGE
                                                             : state.last_error);
    snprintf(ours->keeper_host, sizeof ours->keeper_host, "%.63s",
             state.keeper ? state.keeper_host : "");
    sleet_lanes_count(&gen->minter.lanes, &ours->borrows, &ours->waits);
    sleet_report_refusal(&gen->minter, ours);

    sleet_moment moment;
    sleet_read_moment(&gen->minter, (sleet_reading){.cpu = UINT32_MAX}, &moment);
    ours->remaining_ms = ms_left(gen, &moment, moment.fence.last_tick);
    if (gen->registry.address.place == SLEET_AT_NONE)
        ours->fence_ns = INT64_MAX;
    else if (state.has_claim && moment.fence.floor < moment.fence.mark &&
             moment.tick <= moment.fence.mark)
        ours->fence_ns = (moment.fence.mark - moment.tick) * gen->minter.tick_ns + moment.left_ns;
}

int sleet_stats(sleet *gen, sleet_statistics *statistics, size_t size)
{
    int status = statistics ? sleet_prepare_process(sleet_minter_of(gen)) : SLEET_EINVAL;
    if (status != 0)
        return status;
    sleet_statistics ours = {.fence_ns = INT64_MAX};
    if (sleet_has_manual_clock(gen)) {
        const sleet_layout *layout = &gen->options.layout;
        int64_t tick = sleet_max(sleet_manual_tick(&gen->minter), 0);
        if (sleet_manual_tick(&gen->minter) < 0)
            snprintf(ours.last_error, sizeof ours.last_error,
                     "with clock=manual, set a time first, with sleet_set_time or sleet_next_at: "
                     "Unix nanoseconds, not before the layout's epoch");
        ours.remaining_ms = layout->info.end_ms - sleet_layout_tick_start_ms(layout, tick);
    } else {
        read_statistics(gen, &ours);
    }
    sleet_copy_out(statistics, size, &ours, sizeof ours);
    return 0;
}

/* Why there is no ID past the fence, where no failure has been reported. */
static const char *find_silent_cause(sleet *gen, const sleet_statistics *now)
{
    sleet_keeper_state state;
    sleet_state_read(&gen->keeper, &state);
    if (gen->options.keeper == SLEET_MANUAL &&
        sleet_boot_ns() - state.timeline.map.boot_ns > gen->registry.window_ns / 2)
        return "with keeper=manual, sleet_maintain must be called as often as it asks, and must "
               "not hang in the registry";
    return *now->last_error ? NULL
                            : "the registry has not confirmed a write in time; minting resumes "
                              "when it does. If it is often this slow, raise window";
}

int sleet_explain(sleet *gen, int code, sleet_error *error)
{
    /* `last_error` outlasts its fault, so it is quoted only for a code that it can have caused. */
    sleet_statistics now;
    const char *cause = NULL;
    if ((code == SLEET_ELEASE || code == SLEET_EIO || code == SLEET_ECLOCK) &&
        sleet_stats(gen, &now, sizeof now) == 0) {
        bool is_manual = sleet_has_manual_clock(gen);
        if (code == SLEET_ELEASE && !is_manual)
            cause = find_silent_cause(gen, &now);
        if (!cause && *now.last_error &&
            (code != SLEET_ECLOCK || is_manual || now.stalled ||
             sleet_report_refusal(&gen->minter, &now)))
            cause = now.last_error;
    }
    return sleet_fail(error, code, "%s", cause ? cause : sleet_strerror(code));
}

const char *sleet_version(void)
{
    return SLEET_VERSION;
}
