/* The keeper's state machine. Opening, a forked child's first call, the thread and sleet_maintain
 * all run its one step, which takes the first row that applies:
 *
 *   state                                                action        leads to
 *   ---------------------------------------------------  ------------  ---------------------------
 *   the segment is new, or this member opens it alone    RESUME        it keeps; the clock runs
 *   the member holds a claim that is not the segment's   LET_GO        it holds nothing
 *   the segment has a claim that the member should hold  JOIN          it holds, or no claim
 *   the keeper has left, is silent or owes an extension  TAKE_OVER     it keeps
 *   another member keeps, or no round is due             WAIT
 *   the segment has no claim                             CLAIM         it holds; no tick is open
 *   an extension is due                                  EXTEND        ticks are open, or no claim
 *   the clock has not been updated in this round         UPDATE_CLOCK
 *   otherwise                                            WAIT
 *
 * A row whose action has failed is passed over until the next round. So no failure is final: each
 * round starts again from the segment and the registry as they are then.
 *
 * Any members may step at once, or wake from any stop. Naming one of them the keeper only saves the
 * others the work. claim.c acts on the registry and has the rule that makes IDs unique; clock.c
 * acts on the clock. */
#include "keeper/keeper.h"

#include <stdio.h>
#include <unistd.h>

#include "base/system_clock.h"
#include "keeper/claim.h"
#include "keeper/clock.h"

/* A living keeper updates the clock every round, or every second one while it waits for the
 * registry. */
enum { SILENT_ROUNDS = 3 };

/* A round may extend for a claim that turns out lost, again after rejoining, and for a new claim
 * both before and after its floor. */
enum { EXTENSIONS_MAX = 4 };

/* ---- Deciding: these read no clock and change nothing ---------------------------------------- */

static int64_t overdue_ns(const sleet_keeper_state *state, int64_t boot_ns)
{
    return boot_ns - sleet_max(state->keeping_since_ns, state->next_extension_ns);
}

static bool is_silent(const sleet_keeper *own, const sleet_keeper_state *state, int64_t boot_ns)
{
    /* With keeper=manual there is no heartbeat during an extension. More patience than this, and a
     * dead keeper could be replaced only after the fence. */
    int64_t busy_ns = sleet_min(state->extension_took_ns, own->registry->window_ns / 8);
    int64_t heartbeat_ns = sleet_max(state->timeline.map.boot_ns, state->keeping_since_ns);
    return !state->keeper || heartbeat_ns > boot_ns + SLEET_SECOND_NS ||
           boot_ns - heartbeat_ns > SILENT_ROUNDS * sleet_keeper_round_ns(own) + busy_ns;
}

/* A keeper may live, and yet its disk hang or its rights be gone. But a registry that is slow for
 * one is mostly slow for all, and slower still with two at work: so the patience follows its pace.
 */
static bool needs_keeper(const sleet_keeper *own, const sleet_keeper_state *state, int64_t boot_ns)
{
    int64_t window_ns = own->registry->window_ns;
    if (SLEET_MUTATED(late_takeover))
        return !state->keeper || overdue_ns(state, boot_ns) > window_ns * 7 / 8;
    int64_t patience_ns =
        sleet_max(window_ns / 4, 3 * sleet_min(state->extension_took_ns, window_ns));
    return is_silent(own, state, boot_ns) || overdue_ns(state, boot_ns) > patience_ns;
}

static bool round_is_due(const sleet_keeper *own, const sleet_timeline *last,
                         const sleet_timeline *now)
{
    return now->map.boot_ns >= own->next_round_ns ||
           now->steps_back + now->steps_forward != last->steps_back + last->steps_forward;
}

static bool extension_is_due(const sleet_keeper *own, const sleet_keeper_state *state,
                             const sleet_timeline *now)
{
    const sleet_fence *fence = &state->snapshot.fence;
    int64_t soon = sleet_keeper_tick_at(own, now->now_ns + own->registry->window_ns / 2);
    return now->map.boot_ns >= state->next_extension_ns ||
           (sleet_keeper_tick_at(own, now->now_ns) > fence->floor &&
            fence->mark < sleet_min(soon, fence->last_tick));
}

/* `now` is the state's timeline, followed to this instant but not published: a step forward is
 * published only after the extension that covers it. */
static sleet_action decide(const sleet_keeper *own, const sleet_keeper_state *state,
                           const sleet_timeline *now)
{
    const unsigned char *tries = own->tries;
    bool keeps = sleet_keeper_keeps(own, state), holds = sleet_keeper_holds(own, state);
    bool may_keep = own->phase != SLEET_FIRST_CALL;
    if (may_keep &&
        (!sleet_state_is_started(state) || (own->is_newcomer && !keeps && !own->held)) &&
        !tries[SLEET_RESUME])
        return SLEET_RESUME;
    if (!sleet_state_is_started(state))
        return SLEET_WAIT;
    if (own->held && !holds) /* it would be in the way of the next claim */
        return SLEET_LET_GO;

    /* Where holding is a lock, it keeps others off the machine ID while any member lives. */
    bool is_needed = may_keep && !keeps && needs_keeper(own, state, now->map.boot_ns);
    bool should_hold = keeps || is_needed || own->holds_locks || own->phase == SLEET_OPENING;
    if (state->has_claim && !holds && should_hold && !tries[SLEET_JOIN])
        return SLEET_JOIN;
    /* A member that cannot join would only be in the way of one that can. */
    if (is_needed && (holds || !state->has_claim) && !tries[SLEET_TAKE_OVER])
        return SLEET_TAKE_OVER;
    if (!keeps || !round_is_due(own, &state->timeline, now))
        return SLEET_WAIT;

    if (!state->has_claim && !tries[SLEET_CLAIM])
        return SLEET_CLAIM;
    if (holds && extension_is_due(own, state, now) && tries[SLEET_EXTEND] < EXTENSIONS_MAX)
        return SLEET_EXTEND;
    return tries[SLEET_UPDATE_CLOCK] ? SLEET_WAIT : SLEET_UPDATE_CLOCK;
}

static int64_t next_round_ns(const sleet_keeper *own, const sleet_keeper_state *state,
                             const sleet_timeline *now)
{
    int64_t next_ns = now->map.boot_ns + sleet_keeper_round_ns(own);
    if (!sleet_keeper_holds(own, state) || own->outcome > SLEET_MARK_WRITTEN)
        return next_ns;
    /* A little after the floor, as the counter may lag the kernel's clock. */
    const sleet_fence *fence = &state->snapshot.fence;
    int64_t wait_ms = sleet_layout_tick_start_ms(sleet_keeper_layout(own), fence->floor + 1) -
                      now->now_ns / SLEET_MS_NS;
    if (fence->mark <= fence->floor && wait_ms > 0 && wait_ms <= 1000)
        next_ns = sleet_min(next_ns, now->map.boot_ns + wait_ms * SLEET_MS_NS -
                                         now->now_ns % SLEET_MS_NS + SLEET_CHECK_TOLERANCE_NS);
    return sleet_min(next_ns, state->next_extension_ns);
}

/* ---- Acting ---------------------------------------------------------------------------------- */

static sleet_keeper_outcome take_over(const sleet_keeper *keeper, bool resumes)
{
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft)) {
        sleet_keeper_state *state = &draft.state;
        int64_t boot_ns = sleet_boot_ns();
        if (resumes)
            sleet_keeper_resume_clock(keeper, state);
        else if (!needs_keeper(keeper, state, boot_ns))
            break;
        else if (!is_silent(keeper, state, boot_ns) && state->has_claim &&
                 !state->snapshot.fence.failing) /* its extension has taken this long already */
            state->extension_took_ns =
                sleet_min(overdue_ns(state, boot_ns), keeper->registry->window_ns);
        state->keeper = keeper->segment->member;
        state->keepers++;
        state->keeping_since_ns = sleet_boot_ns();
        state->keeper_pid = getpid();
        memset(state->keeper_host, 0, sizeof state->keeper_host);
        gethostname(state->keeper_host, sizeof state->keeper_host - 1);
    }
    return draft.outcome;
}

/* In one change, so that a refused caller finds the cause in the statistics. */
static void publish_failure(const sleet_keeper *keeper, uint64_t claim, bool is_failing)
{
    for (sleet_draft draft = {0}; sleet_state_edit(keeper, &draft);) {
        sleet_keeper_state *state = &draft.state;
        state->registry_errors++;
        snprintf(state->last_error, sizeof state->last_error, "%s", keeper->failure.message);
        if (state->claims != claim || !state->has_claim)
            continue;
        state->has_claim = keeper->outcome < SLEET_CLAIM_LOST;
        state->snapshot.fence.failing |= is_failing || !state->has_claim;
    }
}

static void use_registry(sleet_keeper *keeper, sleet_action action, const sleet_keeper_state *state,
                         int64_t now_ns)
{
    bool rejoins = keeper->outcome == SLEET_HOLD_GONE;
    sleet_error earlier = keeper->failure;
    sleet_keeper_outcome outcome = action == SLEET_JOIN ? sleet_keeper_join(keeper, state)
                                   : action == SLEET_CLAIM
                                       ? sleet_keeper_claim(keeper, state, now_ns)
                                       : sleet_keeper_extend(keeper, now_ns);
    if (rejoins && outcome == SLEET_CLAIM_LOST) /* the extension saw the cause */
        keeper->failure = earlier;
    /* Joining tells whether the claim has gone with the hold, but once is enough. */
    if (outcome == SLEET_HOLD_GONE && (!keeper->segment->path || keeper->tries[SLEET_EXTEND] > 1))
        outcome = SLEET_CLAIM_LOST;
    if (outcome == SLEET_HOLD_GONE)
        keeper->tries[SLEET_JOIN] = 0;
    else if (action == SLEET_EXTEND && outcome != SLEET_MARK_WRITTEN && outcome < SLEET_CLAIM_LOST)
        keeper->tries[SLEET_EXTEND] = EXTENSIONS_MAX;

    keeper->outcome = outcome;
    bool waits_its_turn = outcome == SLEET_ID_TAKEN && keeper->is_newcomer && keeper->may_end;
    if (outcome >= SLEET_ID_TAKEN && !waits_its_turn)
        publish_failure(keeper, action == SLEET_CLAIM ? 0 : state->claims,
                        sleet_keeper_keeps(keeper, state));
}

int64_t sleet_keeper_step(sleet_keeper *keeper)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    sleet_timeline now = state.timeline;
    sleet_timeline_follow(&now);
    sleet_action action = decide(keeper, &state, &now);

    if (action == SLEET_WAIT) {
        if (keeper->tries[SLEET_UPDATE_CLOCK])
            keeper->next_round_ns = next_round_ns(keeper, &state, &now);
        memset(keeper->tries, 0, sizeof keeper->tries);
        /* A member that does not keep looks as often as the mark is written. */
        return sleet_keeper_keeps(keeper, &state)
                   ? sleet_max(keeper->next_round_ns - now.map.boot_ns, 1)
                   : sleet_min(keeper->registry->window_ns / 4, SLEET_SECOND_NS);
    }
    keeper->tries[action]++;
    keeper->next_round_ns = 0;
    sleet_keeper_outcome changed = SLEET_DONE;
    if (action == SLEET_RESUME || action == SLEET_TAKE_OVER)
        changed = take_over(keeper, action == SLEET_RESUME);
    else if (action == SLEET_UPDATE_CLOCK)
        changed = sleet_keeper_update_clock(keeper);
    else if (action == SLEET_LET_GO)
        sleet_keeper_let_go(keeper, SLEET_KEEP_MARK);
    else
        use_registry(keeper, action, &state, now.now_ns);
    keeper->outcome = changed == SLEET_DONE ? keeper->outcome : changed;
    return 0;
}

void sleet_keeper_leave(sleet_keeper *keeper, uint64_t last_id)
{
    sleet_keeper_let_go(keeper, sleet_keeper_closing_mark(keeper, last_id));
    /* If this fails, silence tells the others the same. */
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_keeps(keeper, &draft.state))
        draft.state.keeper = 0;
}
