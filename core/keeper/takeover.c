#include "keeper/takeover.h"

#include <unistd.h>

#include "base/system_clock.h"
#include "keeper/lease.h"
#include "keeper/state.h"

/* A living keeper's clock is kept every round, or every second one while it waits for the registry.
 */
enum { SILENT_ROUNDS = 3 };

/* For how long the keeper has owed an extension. */
static int64_t overdue_ns(const sleet_keeper_state *state, int64_t boot_ns)
{
    return boot_ns - sleet_max(state->term_start_ns, state->next_extension_ns);
}

static bool is_silent(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t boot_ns)
{
    /* With keeper=manual there is no heartbeat during an extension. More patience than this, and a
     * dead keeper could be replaced only after the fence. */
    int64_t busy_ns = sleet_min(state->extension_took_ns, keeper->registry->window_ns / 8);
    int64_t heartbeat_ns = sleet_max(state->timeline.map.boot_ns, state->term_start_ns);
    return !state->keeper ||
           boot_ns - heartbeat_ns > SILENT_ROUNDS * sleet_keeper_round_ns(keeper) + busy_ns;
}

/* A keeper may live, and yet its disk hang or its rights be gone. But a registry that is slow for
 * one is mostly slow for all, and slower still with two at work: so the patience follows its pace.
 */
static bool needs_keeper(const sleet_keeper *keeper, const sleet_keeper_state *state)
{
    int64_t boot_ns = sleet_boot_ns();
    int64_t patience_ns = sleet_max(keeper->registry->window_ns / 4, 3 * state->extension_took_ns);
    return is_silent(keeper, state, boot_ns) || overdue_ns(state, boot_ns) > patience_ns;
}

static void begin_term(sleet_keeper *keeper, sleet_keeper_state *state)
{
    state->keeper = keeper->segment->member;
    state->terms++;
    state->term_start_ns = sleet_boot_ns();
    state->keeper_pid = getpid();
    memset(state->keeper_host, 0, sizeof state->keeper_host);
    gethostname(state->keeper_host, sizeof state->keeper_host - 1);
    keeper->next_step_ns = 0;
}

bool sleet_keeper_attend(sleet_keeper *keeper)
{
    sleet_draft draft;
    sleet_state_read(keeper, &draft.state);
    if (draft.state.keeper == keeper->segment->member)
        return true;

    /* A hold on a former claim would keep the keeper from making the next. Where holding is a lock,
     * it also keeps others off the machine ID while this member lives. */
    sleet_error error;
    bool needed = needs_keeper(keeper, &draft.state);
    int status =
        needed || keeper->held || keeper->holds_locks ? sleet_lease_join(keeper, &error) : 0;
    if (!needed)
        return false;
    if (status != 0 && status != SLEET_ELEASE) { /* it would only be in the way of one that can */
        sleet_state_note_failure(keeper, 0, status, &error);
        return false;
    }
    do {
        sleet_state_draft(keeper, &draft);
        if (!needs_keeper(keeper, &draft.state))
            return false;
        sleet_keeper_state *state = &draft.state;
        int64_t boot_ns = sleet_boot_ns();
        if (!is_silent(keeper, state, boot_ns) && state->has_claim &&
            !state->snapshot.fence.failing)
            state->extension_took_ns =
                sleet_min(overdue_ns(state, boot_ns), keeper->registry->window_ns);
        begin_term(keeper, state);
    } while (!sleet_state_publish(keeper, &draft));
    return true;
}

void sleet_keeper_resume(sleet_keeper *keeper)
{
    sleet_draft draft;
    do {
        sleet_state_draft(keeper, &draft);
        sleet_keeper_state *state = &draft.state;
        begin_term(keeper, state);
        sleet_calibrate(&state->calibration);
        sleet_timeline_follow(&state->timeline);
        if (state->timeline.stall == SLEET_WALL_AHEAD) /* this is the opening that it waits for */
            sleet_timeline_start(&state->timeline, state->timeline.max_skew_ns);
        /* As after a claim: should the file have been put back unseen, no old tick is used again.
         */
        int64_t *since = &state->snapshot.fence.since;
        *since = sleet_max(*since, sleet_keeper_tick_at(keeper, state->timeline.now_ns));
    } while (!sleet_state_publish(keeper, &draft));
}

bool sleet_keeper_is_keeping(const sleet_keeper *keeper)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    return state.keeper == keeper->segment->member;
}

void sleet_keeper_resign(const sleet_keeper *keeper)
{
    /* Closing must not hang on it, and silence tells the others the same. */
    for (int tries = 0; tries < 8; tries++) {
        sleet_draft draft;
        sleet_state_draft(keeper, &draft);
        if (draft.state.keeper != keeper->segment->member)
            return;
        draft.state.keeper = 0;
        if (sleet_state_publish(keeper, &draft))
            return;
    }
}
