/* The keeper's actions on the clock. Nothing that can block lies between looking at the clocks and
 * publishing: meanwhile, readers are still on the old map. */
#include <stdio.h>
#include <stdlib.h>

#include "base/probes.h"
#include "base/system_clock.h"
#include "ids/spell.h"
#include "keeper/actions.h"
#include "segment/members.h"
#include "segment/scales.h"

/* Says in last_error what a change of the timeline means for IDs, if a person should know. */
static void report(const sleet_timeline *before, sleet_keeper_state *state)
{
    const sleet_timeline *now = &state->timeline;
    int64_t lead_ns = now->now_ns - now->wall_ns, patience_ns = sleet_timeline_patience_ns(now);
    sleet_time_text by = sleet_spell_duration(llabs(lead_ns) / SLEET_MS_NS);
    bool begins_to_wait = now->behind_since_ns && now->behind_since_ns != before->behind_since_ns;
    if (now->stall != before->stall && now->stall != SLEET_RUNNING)
        snprintf(state->last_error, sizeof state->last_error,
                 "the wall clock stepped %s by %s, more than max_skew; minting waits until %s",
                 lead_ns > 0 ? "back" : "forward", by.text,
                 lead_ns > 0
                     ? "it has caught up"
                     : "it is back, or every generator from before the step is opened again");
    else if (begins_to_wait && patience_ns == INT64_MAX)
        snprintf(state->last_error, sizeof state->last_error,
                 "the wall clock is %s ahead of IDs, and past the layout's end, so they do not "
                 "follow it; correct the clock",
                 by.text);
    else if (begins_to_wait)
        snprintf(
            state->last_error, sizeof state->last_error,
            "the wall clock is %s ahead of IDs, which follow it once it has kept that time for "
            "%s; if it is wrong, correct it before then",
            by.text, sleet_spell_duration(patience_ns / SLEET_MS_NS).text);
    else if (now->steps_back != before->steps_back && lead_ns > SLEET_FAR_AHEAD_NS)
        snprintf(state->last_error, sizeof state->last_error,
                 "the wall clock was set back, and IDs are now %s ahead of it, since they must "
                 "rise. For true times, stop every process that uses this machine ID, and start "
                 "them with another or with machine=auto",
                 by.text);
}

static void follow(const sleet_keeper *keeper, sleet_keeper_state *state)
{
    sleet_timeline *timeline = &state->timeline, before = *timeline;
    sleet_calibrate(&state->calibration);
    int64_t step_ns = sleet_timeline_follow(timeline);
    if (step_ns)
        SLEET_PROBE(clock_step, step_ns, timeline->now_ns - timeline->wall_ns);
    if (timeline->stall == SLEET_WALL_AHEAD && sleet_members_accept_step(keeper->segment, timeline))
        sleet_timeline_accept_step(timeline);
    report(&before, state);
}

/* The last tick of IDs that the registry knows nothing of. */
static int64_t first_floor(const sleet_keeper *keeper, int64_t now_ns)
{
    const sleet_options *options = keeper->registry->options;
    /* With no registry, an earlier run may have closed within this very tick. */
    int64_t floor =
        keeper->registry->address.place == SLEET_AT_NONE ? sleet_keeper_tick_at(keeper, now_ns) : 0;
    if (!options->share) /* or `after` binds only the member that gives it */
        floor = sleet_max(floor, options->after >> options->layout.shift[SLEET_FIELD_TIME]);
    return sleet_min(sleet_max(floor, 0), options->layout.last_tick);
}

void sleet_keeper_resume_clock(const sleet_keeper *keeper, sleet_keeper_state *state)
{
    sleet_fence *fence = &state->snapshot.fence;
    if (!sleet_state_is_started(state)) {
        sleet_calibration_start(&state->calibration, keeper->segment->start->header.uses_counter);
        sleet_timeline_start(&state->timeline, keeper->registry->options->max_skew_ns,
                             sleet_keeper_layout(keeper)->info.end_ms);
        fence->last_tick = sleet_keeper_layout(keeper)->last_tick;
        fence->floor = sleet_max(fence->floor, first_floor(keeper, state->timeline.now_ns));
    }
    int64_t last_look_ns = state->timeline.map.boot_ns;
    follow(keeper, state);
    /* Nobody has watched since the last look. After a long pause, the wall clock is believed, as a
     * new segment would believe it. */
    if (state->timeline.behind_since_ns > last_look_ns) {
        state->timeline.behind_since_ns = last_look_ns;
        follow(keeper, state);
    }
    /* As after a claim: should the file have been put back unseen, no old tick is used again. */
    fence->since = sleet_max(fence->since, sleet_keeper_tick_at(keeper, state->timeline.now_ns));
}

sleet_keeper_outcome sleet_keeper_update_clock(const sleet_keeper *keeper)
{
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_keeps(keeper, &draft.state))
        follow(keeper, &draft.state);
    sleet_renew_scales(keeper->lanes, &keeper->segment->start->latch, sleet_keeper_layout(keeper),
                       NULL);
    return draft.outcome;
}

int64_t sleet_keeper_update_clock_if_late(const sleet_keeper *keeper)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    int64_t patience_ns = 2 * sleet_keeper_round_ns(keeper);
    int64_t due_ns = state.timeline.map.boot_ns + patience_ns - sleet_boot_ns();
    if (due_ns > 0)
        return sleet_min(due_ns, patience_ns);
    sleet_keeper_update_clock(keeper);
    return patience_ns;
}
