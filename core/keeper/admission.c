#include "keeper/admission.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/system_clock.h"
#include "ids/spell.h"
#include "keeper/lease.h"
#include "keeper/state.h"
#include "keeper/takeover.h"
#include "segment/members.h"

#define LEASE_RETRY_NS (200 * SLEET_MS_NS)
#define MEMBER_RETRY_NS (2 * SLEET_MS_NS)

/* The last tick that this generator may not mint in. */
static int64_t own_floor(const sleet_keeper *keeper, const sleet_keeper_state *state)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t after =
        sleet_max(keeper->registry->options->after, 0) >> layout->shift[SLEET_FIELD_TIME];
    return sleet_max(state->snapshot.fence.floor, sleet_min(after, layout->last_tick));
}

static int refuse_floor(const sleet_keeper *keeper, const sleet_keeper_state *state,
                        int64_t wait_ms, sleet_error *error)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t floor = own_floor(keeper, state), floor_ms = sleet_layout_tick_start_ms(layout, floor);
    char cause[96] = "the ID in the option after is from";
    const char *way_out = "check that ID's layout";
    if (floor == sleet_layout_tick_from(layout, keeper->registry->from_ms) - 1 &&
        floor != sleet_layout_tick_at(layout, state->found_ms)) {
        snprintf(cause, sizeof cause, "the cut-over to this layout is at");
        floor_ms = keeper->registry->from_ms;
        way_out = "use the old layout";
    } else if (floor == sleet_layout_tick_at(layout, state->found_ms) ||
               (state->claims && floor == state->snapshot.fence.mark)) {
        snprintf(cause, sizeof cause, "datacenter=%" PRId64 " machine=%" PRId64 " has its mark at",
                 state->datacenter, state->machine);
        way_out = "use another machine ID";
    } else if (keeper->registry->options->after == SLEET_UNSET) {
        snprintf(cause, sizeof cause,
                 "this tick may have been used by an earlier run; it began at");
        way_out = "use a registry or a shorter tick";
    }
    return sleet_fail(error, SLEET_ECLOCK,
                      "%s %s, and the clock reads %s: wait %.3f s (see open_timeout), or %s", cause,
                      sleet_spell(floor_ms).text, sleet_spell(sleet_wall_ns() / SLEET_MS_NS).text,
                      (double)wait_ms / 1e3, way_out);
}

static int refuse_end(const sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    int64_t end_ms = registry->options->layout.info.end_ms;
    if (registry->until_ms < end_ms)
        return sleet_fail(error, SLEET_EEXHAUSTED,
                          "the registry moved to another layout at %s; open with that one",
                          sleet_spell(registry->until_ms).text);
    return sleet_fail(error, SLEET_EEXHAUSTED,
                      "this layout's time bits ran out at %s; it mints only with a newer epoch",
                      sleet_spell(end_ms).text);
}

/* Reads the state, and sets *wait_ns to how long the floor is still in the way, or refuses. */
static int look_ahead(const sleet_keeper *keeper, sleet_keeper_state *state, int64_t left_ns,
                      int64_t *wait_ns, sleet_error *error)
{
    sleet_state_read(keeper, state);
    int64_t now_ns = sleet_state_now_ns(state);
    if (sleet_keeper_tick_at(keeper, now_ns) > state->snapshot.fence.last_tick)
        return refuse_end(keeper, error);

    /* A millisecond is always waited for, whatever the timeout. */
    int64_t wait_ms =
        sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), own_floor(keeper, state) + 1) -
        now_ns / SLEET_MS_NS;
    if (wait_ms > sleet_max(left_ns + SLEET_MS_NS, 0) / SLEET_MS_NS)
        return refuse_floor(keeper, state, wait_ms, error);
    *wait_ns = wait_ms > 0 ? wait_ms * SLEET_MS_NS - now_ns % SLEET_MS_NS : 0;
    return 0;
}

static int refuse_wait(const sleet_keeper *keeper, int code, sleet_error *error)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    if (*state.last_error)
        return sleet_fail(error, code, "%s", state.last_error);
    return sleet_fail(error, code,
                      "the segment's keeper, pid %" PRId64 " on %s, is still waiting for "
                      "the registry (see open_timeout)",
                      state.keeper_pid, state.keeper_host);
}

/* One try. On SLEET_EBUSY, *retry_ns says when to try again, unless it is 0. */
static int try_to_hold(sleet_keeper *keeper, int64_t *retry_ns, sleet_error *error)
{
    int status = sleet_lease_join(keeper, error);
    if (status != SLEET_ELEASE)
        return status;
    *retry_ns = MEMBER_RETRY_NS;
    if (!sleet_keeper_attend(keeper))
        return refuse_wait(keeper, SLEET_EBUSY, error);

    bool may_end = false;
    status = sleet_lease_claim(keeper, &may_end, error);
    if (status == 0 && !keeper->held) /* another member's claim came first: join that */
        return refuse_wait(keeper, SLEET_EBUSY, error);
    if (status != SLEET_EBUSY)
        return status;
    /* What is in the way may be another member, just claiming or looking. */
    bool alone = !keeper->segment->path || sleet_members_are_gone(keeper->segment);
    *retry_ns = may_end ? LEASE_RETRY_NS : alone ? 0 : 5 * MEMBER_RETRY_NS;
    if (!alone)
        sleet_state_note_failure(keeper, 0, status, error);
    if (alone && keeper->segment->path) { /* or was one, and has left its claim behind */
        sleet_keeper_state state;
        sleet_state_read(keeper, &state);
        *retry_ns = state.has_claim ? 1 : *retry_ns;
    }
    return status;
}

static int hold(sleet_keeper *keeper, int64_t *left_ns, sleet_error *error)
{
    for (;;) {
        int64_t start_ns = sleet_boot_ns(), retry_ns = 0;
        int status = try_to_hold(keeper, &retry_ns, error);
        if (status != SLEET_EBUSY || !retry_ns || *left_ns <= 0)
            return status;
        *left_ns -= sleet_boot_ns() - start_ns;
        *left_ns -= sleet_sleep_ns(sleet_max(sleet_min(retry_ns, *left_ns), 1));
    }
}

/* Whether the mark lies far enough ahead to leave the next extension to a later step. */
static bool is_open(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t margin_ns)
{
    const sleet_fence *fence = &state->snapshot.fence;
    int64_t soon = sleet_keeper_tick_at(keeper, sleet_state_now_ns(state) + margin_ns);
    return state->has_claim && fence->mark > fence->floor &&
           fence->mark >= sleet_min(soon, fence->last_tick);
}

int sleet_keeper_admit(sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    int64_t left_ns = registry->options->open_timeout_ns;
    if (left_ns == SLEET_UNSET)
        left_ns = registry->window_ns + 3 * SLEET_SECOND_NS;
    bool alone = !keeper->segment->path || sleet_members_are_gone(keeper->segment);
    if (alone)
        sleet_keeper_resume(keeper);

    /* Before the claim too: what cannot work should leave no trace in the registry. */
    sleet_keeper_state state;
    int64_t wait_ns = 0;
    sleet_state_read(keeper, &state);
    int status = state.claims ? 0 : look_ahead(keeper, &state, left_ns, &wait_ns, error);
    if (status == 0)
        status = hold(keeper, &left_ns, error);
    if (status == 0)
        status = look_ahead(keeper, &state, left_ns, &wait_ns, error);
    if (status != 0 || (wait_ns == 0 && is_open(keeper, &state, registry->window_ns / 4)))
        return status;

    for (;;) {
        /* Stepping while we wait keeps a lease alive, and follows the clock. */
        int64_t due_ns = sleet_keeper_step(keeper);
        status = look_ahead(keeper, &state, left_ns, &wait_ns, error);
        bool open = is_open(keeper, &state, 0), failing = state.snapshot.fence.failing;
        bool keeping = state.keeper == keeper->segment->member;
        bool stuck =
            !state.has_claim || (failing && !open && (!state.snapshot.fence.mark || !wait_ns));
        if (stuck && keeping && alone) /* among others, one of them may be the cause, or the cure */
            return refuse_wait(keeper, SLEET_EIO, error);
        bool stalled = state.timeline.stall != SLEET_RUNNING; /* the calls will tell */
        if (status != 0 || (wait_ns == 0 && !stuck && (open || keeping || stalled)))
            return status;
        if (wait_ns == 0 && left_ns <= 0)
            return refuse_wait(keeper, stuck ? SLEET_EIO : SLEET_ELEASE, error);
        /* A little over, as the counter may lag the kernel's clock. */
        wait_ns = wait_ns ? wait_ns + SLEET_CHECK_TOLERANCE_NS : MEMBER_RETRY_NS;
        left_ns -= sleet_sleep_ns(sleet_min(wait_ns, due_ns + 1));
    }
}
