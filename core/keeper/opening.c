#include "keeper/opening.h"

#include "base/system_clock.h"
#include "ids/spell.h"
#include "keeper/keeper.h"
#include "segment/members.h"

#define LEASE_RETRY_NS (200 * SLEET_MS_NS)
#define MEMBER_RETRY_NS (2 * SLEET_MS_NS)

/* No error code: opening goes on. */
enum { NOT_YET = 1 };

static int refuse_floor(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t floor,
                        int64_t wait_ms, sleet_error *error)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t floor_ms = sleet_layout_tick_start_ms(layout, floor);
    int64_t now_ms = sleet_state_now_ns(state) / SLEET_MS_NS;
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
        if (wait_ms > (keeper->registry->window_ns + SLEET_FAR_AHEAD_NS) / SLEET_MS_NS)
            return sleet_fail(
                error, SLEET_ECLOCK,
                "%s %s, and the clock reads %s. A clock was far ahead, or this one is "
                "behind: if this one is right, use another machine ID or machine=auto",
                cause, sleet_spell(floor_ms).text, sleet_spell(now_ms).text);
    } else if (keeper->registry->options->after == SLEET_UNSET) {
        snprintf(cause, sizeof cause,
                 "this tick may have been used by an earlier run; it began at");
        way_out = "name a directory as the registry, or use a shorter tick";
    }
    return sleet_fail(error, SLEET_ECLOCK,
                      "%s %s, and the clock reads %s: wait %s (see open_timeout), or %s", cause,
                      sleet_spell(floor_ms).text, sleet_spell(now_ms).text,
                      sleet_spell_duration(wait_ms).text, way_out);
}

/* Sets *wait_ns to how long the floor and `after` are still in the way, or refuses. */
static int look_ahead(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t left_ns,
                      int64_t *wait_ns, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t now_ns = sleet_state_now_ns(state), end_ms = layout->info.end_ms;
    if (sleet_keeper_tick_at(keeper, now_ns) > state->snapshot.fence.last_tick)
        return sleet_fail(
            error, SLEET_EEXHAUSTED,
            registry->until_ms < end_ms
                ? "the registry moved to another layout at %s, and the clock reads %s; if the "
                  "clock is right, open with that layout"
                : "this layout's time bits ran out at %s, and the clock reads %s; correct the "
                  "clock, or if it is right, move to a newer epoch",
            sleet_spell(sleet_min(registry->until_ms, end_ms)).text,
            sleet_spell(now_ns / SLEET_MS_NS).text);

    int64_t after = registry->options->after >> layout->shift[SLEET_FIELD_TIME];
    int64_t floor = sleet_min(sleet_max(state->snapshot.fence.floor, after), layout->last_tick);
    int64_t wait_ms = sleet_layout_tick_start_ms(layout, floor + 1) - now_ns / SLEET_MS_NS;
    /* A millisecond is always waited for, whatever the timeout. */
    if (wait_ms > sleet_max(left_ns + SLEET_MS_NS, 0) / SLEET_MS_NS)
        return refuse_floor(keeper, state, floor, wait_ms, error);
    *wait_ns = wait_ms > 0 ? wait_ms * SLEET_MS_NS - now_ns % SLEET_MS_NS : 0;
    return 0;
}

/* Whether ticks are open for so long yet. */
static bool is_open(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t margin_ns)
{
    const sleet_fence *fence = &state->snapshot.fence;
    int64_t soon = sleet_keeper_tick_at(keeper, sleet_state_now_ns(state) + margin_ns);
    return fence->mark > fence->floor && fence->mark >= sleet_min(soon, fence->last_tick);
}

static bool is_alone(const sleet_keeper *keeper)
{
    return !keeper->segment->path || sleet_members_are_gone(keeper->segment);
}

/* After a round: 0, NOT_YET, or the public code for its outcome. */
static int judge(const sleet_keeper *keeper, const sleet_keeper_state *state, int64_t wait_ns,
                 int64_t left_ns, sleet_error *error)
{
    const sleet_fence *fence = &state->snapshot.fence;
    bool holds = sleet_keeper_holds(keeper, state), keeps = sleet_keeper_keeps(keeper, state);
    /* A stalled clock or a slow registry is no reason to refuse: the calls will tell. */
    if (holds && wait_ns == 0 &&
        (is_open(keeper, state, 0) || state->timeline.stall != SLEET_RUNNING ||
         (keeps && fence->mark > fence->floor && !fence->failing)))
        return 0;

    /* Among other members, one of them may be the cause, or the cure. */
    bool is_late = left_ns <= 0 && (wait_ns == 0 || !holds);
    bool is_refused =
        keeper->outcome == SLEET_ID_TAKEN
            ? is_late || (!keeper->may_end && !state->has_claim && is_alone(keeper))
            : keeper->outcome == SLEET_REGISTRY_FAILED &&
                  (!holds || ((wait_ns == 0 || !state->next_extension_ns) && is_alone(keeper)));
    if (is_refused)
        return sleet_fail(error, keeper->failure.code, "%s", keeper->failure.message);
    if (!is_late)
        return NOT_YET;
    if (keeper->outcome == SLEET_NO_COPY)
        return sleet_fail(error, SLEET_EIO, SLEET_NO_COPY_MESSAGE);
    int code = state->has_claim ? SLEET_EIO : SLEET_EBUSY;
    return *state->last_error
               ? sleet_fail(error, code, "%.255s", state->last_error)
               : sleet_fail(error, code,
                            "the segment's keeper, pid %" PRId64 " on %.63s, is still waiting for "
                            "the registry (see open_timeout)",
                            state->keeper_pid, state->keeper_host);
}

/* Steps up to the next wait, and then sets *pause_ns. What cannot work is refused between the
 * steps, so that it leaves no trace in the registry. */
static int run_round(sleet_keeper *keeper, int64_t left_ns, int64_t *pause_ns, sleet_error *error)
{
    keeper->next_round_ns = 0;
    keeper->outcome = SLEET_DONE;
    for (;;) {
        sleet_keeper_state state;
        sleet_state_read(keeper, &state);
        bool holds = sleet_keeper_holds(keeper, &state);
        int64_t wait_ns = 0;
        int status = holds || (!state.claims && sleet_keeper_keeps(keeper, &state))
                         ? look_ahead(keeper, &state, left_ns, &wait_ns, error)
                         : 0;
        /* A member that joins leaves the next extension to a later round, and syncs nothing. */
        if (status != 0 || (holds && wait_ns == 0 && !keeper->tries[SLEET_EXTEND] &&
                            is_open(keeper, &state, keeper->registry->window_ns / 4)))
            return status;
        int64_t due_ns = sleet_keeper_step(keeper);
        if (due_ns == 0)
            continue;
        *pause_ns =
            keeper->outcome == SLEET_ID_TAKEN
                ? sleet_min(keeper->may_end ? LEASE_RETRY_NS : 5 * MEMBER_RETRY_NS, left_ns)
                : sleet_min(wait_ns ? wait_ns + SLEET_CHECK_TOLERANCE_NS : MEMBER_RETRY_NS, due_ns);
        return judge(keeper, &state, wait_ns, left_ns, error);
    }
}

int sleet_keeper_open(sleet_keeper *keeper, sleet_error *error)
{
    int64_t left_ns = keeper->registry->options->open_timeout_ns;
    if (left_ns == SLEET_UNSET)
        left_ns = keeper->registry->window_ns + 3 * SLEET_SECOND_NS;
    left_ns = sleet_max(left_ns - keeper->segment->waited_ns, 0);
    keeper->phase = SLEET_OPENING;
    keeper->is_newcomer = is_alone(keeper);
    for (int64_t doubt_ns = 0;;) {
        int64_t start_ns = sleet_boot_ns(), pause_ns = 0;
        int status = run_round(keeper, left_ns, &pause_ns, error);
        if (status != NOT_YET) {
            keeper->phase = SLEET_OPEN;
            return status;
        }
        /* The default waits out one doubt as well, whose length only the registry knows. */
        if (!doubt_ns && keeper->registry->options->open_timeout_ns == SLEET_UNSET)
            left_ns += doubt_ns = sleet_registry_doubt_ns(keeper->registry);
        if (keeper->outcome > SLEET_MARK_WRITTEN)
            left_ns -= sleet_boot_ns() - start_ns;
        left_ns -= sleet_sleep_ns(sleet_max(pause_ns, 1));
    }
}
