#include "keeper/keeper.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/system_clock.h"
#include "keeper/lease.h"
#include "keeper/state.h"
#include "keeper/takeover.h"

#define ROUND_NS (100 * SLEET_MS_NS)

/* Shared, it is short enough for a takeover to fit into the three quarters of a window that are
 * left. */
int64_t sleet_keeper_round_ns(const sleet_keeper *keeper)
{
    return sleet_min(ROUND_NS, keeper->registry->window_ns / (keeper->segment->path ? 12 : 4));
}

void sleet_keeper_start(sleet_keeper *keeper, int64_t floor_ms)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    sleet_draft draft;
    do {
        sleet_state_draft(keeper, &draft);
        sleet_keeper_state *state = &draft.state;
        if (state->timeline.max_skew_ns) /* another member has */
            return;
        sleet_calibration_start(&state->calibration, keeper->segment->start->header.uses_counter);
        sleet_timeline_start(&state->timeline, keeper->registry->options->max_skew_ns);
        state->snapshot.fence.last_tick = layout->last_tick;
        state->snapshot.fence.floor =
            sleet_min(sleet_max(sleet_layout_tick_at(layout, floor_ms), 0), layout->last_tick);
    } while (!sleet_state_publish(keeper, &draft));
}

static void note_stall(sleet_keeper_state *state)
{
    const sleet_timeline *timeline = &state->timeline;
    bool behind = timeline->stall == SLEET_WALL_BEHIND;
    snprintf(state->last_error, sizeof state->last_error,
             "the wall clock stepped %s by %.3f s, more than max_skew; minting waits until %s",
             behind ? "back" : "forward", (double)llabs(timeline->now_ns - timeline->wall_ns) / 1e9,
             behind ? "it has caught up" : "it is back, or the generator is opened again");
}

/* Nothing that can block lies between looking at the clocks and publishing: meanwhile, readers are
 * still on the old map. False if this member does not keep. */
static bool keep_clock(const sleet_keeper *keeper, sleet_draft *draft)
{
    sleet_keeper_state *state = &draft->state;
    do {
        sleet_state_draft(keeper, draft);
        if (state->keeper != keeper->segment->member)
            return false;
        uint64_t stall = state->timeline.stall;
        sleet_calibrate(&state->calibration);
        sleet_timeline_follow(&state->timeline);
        if (state->timeline.stall != stall && state->timeline.stall != SLEET_RUNNING)
            note_stall(state);
    } while (!sleet_state_publish(keeper, draft));
    return true;
}

int64_t sleet_keeper_stand_in(const sleet_keeper *keeper)
{
    sleet_draft draft;
    sleet_state_read(keeper, &draft.state);
    int64_t patience_ns = 2 * sleet_keeper_round_ns(keeper);
    int64_t due_ns = draft.state.timeline.map.boot_ns + patience_ns - sleet_boot_ns();
    if (due_ns > 0)
        return sleet_min(due_ns, patience_ns);
    keep_clock(keeper, &draft);
    return patience_ns;
}

static bool extension_is_due(const sleet_keeper *keeper, const sleet_keeper_state *state,
                             const sleet_timeline *now)
{
    const sleet_fence *fence = &state->snapshot.fence;
    int64_t soon = sleet_keeper_tick_at(keeper, now->now_ns + keeper->registry->window_ns / 2);
    return !state->has_claim || now->map.boot_ns >= state->next_extension_ns ||
           fence->mark < sleet_min(soon, fence->last_tick);
}

static void renew(sleet_keeper *keeper, const sleet_keeper_state *state, int64_t now_ns)
{
    sleet_error error = {0};
    if (state->has_claim && sleet_lease_extend(keeper, now_ns, &error) != SLEET_ELEASE)
        return;
    bool may_end;
    int status = sleet_lease_claim(keeper, &may_end, &error);
    if (status == 0)
        sleet_lease_extend(keeper, now_ns, &error);
    else
        sleet_state_note_failure(keeper, 0, status, &error);
}

int64_t sleet_keeper_work(sleet_keeper *keeper, bool keeps)
{
    /* A member that does not keep looks as often as the mark is written. */
    int64_t standby_ns = sleet_min(keeper->registry->window_ns / 4, SLEET_SECOND_NS);
    if (!keeps)
        return standby_ns;

    /* On a copy: a step forward is followed only once the mark lies beyond it. */
    sleet_draft draft;
    const sleet_keeper_state *state = &draft.state;
    sleet_state_read(keeper, &draft.state);
    sleet_timeline now = state->timeline;
    sleet_timeline_follow(&now);
    bool stepped = now.steps_back + now.steps_forward !=
                   state->timeline.steps_back + state->timeline.steps_forward;
    if (now.map.boot_ns < keeper->next_step_ns && !stepped)
        return keeper->next_step_ns - now.map.boot_ns;

    if (extension_is_due(keeper, state, &now))
        renew(keeper, state, now.now_ns);
    if (!keep_clock(keeper, &draft))
        return standby_ns;

    /* An extension that has failed is tried again in the next round. */
    int64_t boot_ns = state->timeline.map.boot_ns;
    keeper->next_step_ns = boot_ns + sleet_keeper_round_ns(keeper);
    if (state->has_claim && !state->snapshot.fence.failing && state->next_extension_ns)
        keeper->next_step_ns = sleet_min(keeper->next_step_ns, state->next_extension_ns);
    return sleet_max(keeper->next_step_ns - boot_ns, 0);
}

int64_t sleet_keeper_step(sleet_keeper *keeper)
{
    return sleet_keeper_work(keeper, sleet_keeper_attend(keeper));
}
