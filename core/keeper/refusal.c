/* The messages with which opening fails. keeper.c decides that it does. */
#include "ids/spell.h"
#include "keeper/actions.h"

static void blame_the_end(const sleet_keeper *keeper, int64_t now_ms, sleet_error *error)
{
    int64_t until_ms = keeper->registry->until_ms,
            end_ms = sleet_keeper_layout(keeper)->info.end_ms;
    sleet_set_error(error, SLEET_EEXHAUSTED,
                    until_ms < end_ms
                        ? "the registry moved to another layout at %s, and the clock reads %s; if "
                          "the clock is right, open with that layout"
                        : "this layout's time bits ran out at %s, and the clock reads %s; correct "
                          "the clock, or if it is right, move to a newer epoch",
                    sleet_spell(sleet_min(until_ms, end_ms)).text, sleet_spell(now_ms).text);
}

static void blame_the_floor(const sleet_keeper *keeper, const sleet_keeper_state *state,
                            int64_t now_ms, sleet_error *error)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t floor = sleet_keeper_own_floor(keeper, state);
    int64_t floor_ms = sleet_layout_tick_start_ms(layout, floor);
    int64_t wait_ms = floor_ms + layout->info.tick_ms - now_ms;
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
        if (floor_ms - now_ms > (keeper->registry->window_ns + SLEET_FAR_AHEAD_NS) / SLEET_MS_NS) {
            sleet_set_error(error, SLEET_ECLOCK,
                            "%s %s, and the clock reads %s. A clock was far ahead, or this one is "
                            "behind: if this one is right, use another machine ID or machine=auto",
                            cause, sleet_spell(floor_ms).text, sleet_spell(now_ms).text);
            return;
        }
    } else if (keeper->registry->options->after == SLEET_UNSET) {
        snprintf(cause, sizeof cause,
                 "this tick may have been used by an earlier run; it began at");
        way_out = "name a directory as the registry, or use a shorter tick";
    }
    sleet_set_error(error, SLEET_ECLOCK,
                    "%s %s, and the clock reads %s: wait %s (see open_timeout), or %s", cause,
                    sleet_spell(floor_ms).text, sleet_spell(now_ms).text,
                    sleet_spell_duration(wait_ms).text, way_out);
}

sleet_keeper_outcome sleet_keeper_refuse_wait(sleet_keeper *keeper, const sleet_look *look)
{
    int64_t now_ms = look->minting_ns / SLEET_MS_NS;
    if (sleet_keeper_tick_at(keeper, look->minting_ns) > look->state.snapshot.fence.last_tick)
        blame_the_end(keeper, now_ms, &keeper->failure);
    else
        blame_the_floor(keeper, &look->state, now_ms, &keeper->failure);
    keeper->standing = SLEET_REFUSED;
    return SLEET_DONE;
}

sleet_keeper_outcome sleet_keeper_give_up(sleet_keeper *keeper, const sleet_look *look)
{
    const sleet_keeper_state *state = &look->state;
    int code = state->has_claim ? SLEET_EIO : SLEET_EBUSY;
    keeper->standing = SLEET_REFUSED;
    if (keeper->outcome == SLEET_NO_COPY)
        sleet_set_error(&keeper->failure, SLEET_EIO, SLEET_NO_COPY_MESSAGE);
    else if (keeper->outcome >= SLEET_TOO_SLOW && keeper->outcome < SLEET_CLAIM_LOST)
        return SLEET_DONE; /* the action has left its message */
    else if (*state->last_error)
        sleet_set_error(&keeper->failure, code, "%.255s", state->last_error);
    else
        sleet_set_error(&keeper->failure, code,
                        "the segment's keeper, pid %" PRId64 " on %.63s, is still waiting for the "
                        "registry (see open_timeout)",
                        state->keeper_pid, state->keeper_host);
    return SLEET_DONE;
}
