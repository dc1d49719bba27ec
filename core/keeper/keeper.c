/* The keeper's state machine. Opening, a forked child's first call, the thread and sleet_maintain
 * all run its one step. A round is one pass down the table `rows`: each step looks afresh, and acts
 * on the next row whose condition holds. So every round ends, and no failure is final: the next
 * round starts again from the segment and the registry as they are then.
 *
 * Any members may step at once, or wake from any stop. Naming one of them the keeper only saves the
 * others the work. claim.c has the rule that makes IDs unique. */
#include "keeper/keeper.h"

#include <stdio.h>
#include <unistd.h>

#include "keeper/actions.h"
#include "segment/members.h"

/* A living keeper updates the clock every round, or every second one while it waits for the
 * registry. */
enum { SILENT_ROUNDS = 3 };

/* How often opening looks again: at a lease that runs, at a holder, and at the other members. */
#define LEASE_RETRY_NS (200 * SLEET_MS_NS)
#define HOLDER_RETRY_NS (10 * SLEET_MS_NS)
#define MEMBER_RETRY_NS (2 * SLEET_MS_NS)

/* ---- Conditions: these read no clock and change nothing -------------------------------------- */

static bool is_opening(const sleet_keeper *own)
{
    return own->standing >= SLEET_OPENING;
}

static bool is_alone(const sleet_keeper *own)
{
    return !own->segment->path || sleet_members_are_gone(own->segment);
}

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

static bool is_needed(const sleet_keeper *own, const sleet_look *look)
{
    return own->standing != SLEET_FIRST_CALL && !look->keeps &&
           sleet_state_is_started(&look->state) &&
           needs_keeper(own, &look->state, look->now.map.boot_ns);
}

static bool is_unattended(const sleet_keeper *own, const sleet_look *look)
{
    return sleet_state_is_started(&look->state)
               ? own->standing == SLEET_OPENING_ALONE && !look->keeps
               : own->standing != SLEET_FIRST_CALL;
}

/* It would be in the way of the next claim. */
static bool holds_an_old_claim(const sleet_keeper *own, const sleet_look *look)
{
    return own->held && !look->holds;
}

/* Where holding is a lock, it keeps others off the machine ID while any member lives. */
static bool should_hold(const sleet_keeper *own, const sleet_look *look)
{
    return look->state.has_claim && !own->held &&
           (look->keeps || own->holds_locks || is_opening(own) || is_needed(own, look));
}

/* A member that cannot join would only be in the way of one that can. */
static bool should_keep(const sleet_keeper *own, const sleet_look *look)
{
    return is_needed(own, look) && (look->holds || !look->state.has_claim);
}

static bool round_is_due(const sleet_keeper *own, const sleet_look *look)
{
    const sleet_timeline *last = &look->state.timeline, *now = &look->now;
    return look->keeps &&
           (is_opening(own) || now->map.boot_ns >= own->next_round_ns ||
            now->steps_back + now->steps_forward != last->steps_back + last->steps_forward);
}

static bool claim_is_due(const sleet_keeper *own, const sleet_look *look)
{
    return round_is_due(own, look) && !look->state.has_claim && !own->held;
}

static bool mark_is_near(const sleet_keeper *own, const sleet_look *look)
{
    const sleet_fence *fence = &look->state.snapshot.fence;
    int64_t soon = sleet_keeper_tick_at(own, look->now.now_ns + own->registry->window_ns / 2);
    return sleet_keeper_tick_at(own, look->now.now_ns) > fence->floor &&
           fence->mark < sleet_min(soon, fence->last_tick);
}

static bool extension_is_due(const sleet_keeper *own, const sleet_look *look)
{
    return round_is_due(own, look) && look->holds && own->outcome == SLEET_DONE &&
           (look->now.map.boot_ns >= look->state.next_extension_ns || mark_is_near(own, look));
}

/* For how long the floor and `after` are still in the way, if that is known yet. */
static int64_t wait_ns(const sleet_keeper *own, const sleet_look *look)
{
    if (!look->holds && !(look->keeps && !look->state.claims))
        return 0;
    if (sleet_keeper_tick_at(own, look->minting_ns) > look->state.snapshot.fence.last_tick)
        return INT64_MAX;
    return sleet_keeper_ns_to_end_of(own, sleet_keeper_own_floor(own, &look->state),
                                     look->minting_ns);
}

static bool can_mint_for(const sleet_keeper *own, const sleet_look *look, int64_t ns)
{
    const sleet_fence *fence = &look->state.snapshot.fence;
    int64_t until = sleet_keeper_tick_at(own, look->minting_ns + ns);
    return look->holds && wait_ns(own, look) == 0 && fence->mark > fence->floor &&
           fence->mark >= sleet_min(until, fence->last_tick);
}

/* A member that joins a sound segment syncs nothing. */
static bool needs_no_work(const sleet_keeper *own, const sleet_look *look)
{
    return is_opening(own) && can_mint_for(own, look, own->registry->window_ns / 4);
}

/* A stalled clock is no reason to refuse: the calls will tell. */
static bool is_ready(const sleet_keeper *own, const sleet_look *look)
{
    bool is_stalled = look->holds && look->state.timeline.stall && wait_ns(own, look) == 0;
    return own->standing == SLEET_FIRST_CALL ||
           (is_opening(own) && (is_stalled || can_mint_for(own, look, 0)));
}

/* Even open_timeout=0 waits for a millisecond, but not again and again for a clock that stands. */
static bool cannot_wait(const sleet_keeper *own, const sleet_look *look)
{
    return is_opening(own) && wait_ns(own, look) > sleet_max(own->patience_ns + SLEET_MS_NS, 0);
}

/* Among other members, one of them may be the cause of a failure, or the cure. */
static bool is_hopeless(const sleet_keeper *own, const sleet_look *look)
{
    if (!is_opening(own))
        return false;
    bool waits = look->holds && wait_ns(own, look) > 0;
    bool gets_on = look->holds && look->keeps && own->outcome <= SLEET_MARK_WRITTEN;
    if (own->patience_ns <= 0 && !waits && !gets_on)
        return true;
    if (own->outcome == SLEET_ID_TAKEN)
        return !look->state.has_claim && is_alone(own);
    return own->outcome == SLEET_REGISTRY_FAILED &&
           (!look->holds || ((!waits || !look->state.next_extension_ns) && is_alone(own)));
}

/* ---- Actions --------------------------------------------------------------------------------- */

static void name_keeper(const sleet_keeper *keeper, sleet_keeper_state *state)
{
    state->keeper = keeper->segment->member;
    state->keepers++;
    state->keeping_since_ns = sleet_boot_ns();
    state->keeper_pid = getpid();
    memset(state->keeper_host, 0, sizeof state->keeper_host);
    gethostname(state->keeper_host, sizeof state->keeper_host - 1);
}

static sleet_keeper_outcome resume(sleet_keeper *keeper, const sleet_look *look)
{
    (void)look;
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft)) {
        sleet_keeper_resume_clock(keeper, &draft.state);
        name_keeper(keeper, &draft.state);
    }
    return draft.outcome;
}

static sleet_keeper_outcome take_over(sleet_keeper *keeper, const sleet_look *look)
{
    (void)look;
    sleet_draft draft = {0};
    sleet_keeper_state *state = &draft.state;
    while (sleet_state_edit(keeper, &draft)) {
        int64_t boot_ns = sleet_boot_ns();
        if (!needs_keeper(keeper, state, boot_ns))
            break;
        if (!is_silent(keeper, state, boot_ns) && state->has_claim &&
            !state->snapshot.fence.failing) /* its extension has taken this long already */
            state->extension_took_ns =
                sleet_min(overdue_ns(state, boot_ns), keeper->registry->window_ns);
        name_keeper(keeper, state);
    }
    return draft.outcome;
}

static sleet_keeper_outcome let_go(sleet_keeper *keeper, const sleet_look *look)
{
    (void)look;
    sleet_keeper_let_go(keeper, SLEET_ANY_ID);
    return SLEET_DONE;
}

static sleet_keeper_outcome update_clock(sleet_keeper *keeper, const sleet_look *look)
{
    (void)look;
    return sleet_keeper_update_clock(keeper);
}

static sleet_keeper_outcome admit(sleet_keeper *keeper, const sleet_look *look)
{
    (void)look;
    keeper->standing = SLEET_OPEN;
    return SLEET_DONE;
}

/* ---- The table ------------------------------------------------------------------------------- */

/* What opening cannot wait for is refused before each write, so that it leaves no trace. */
/* clang-format off */
static const struct {
    bool (*applies)(const sleet_keeper *own, const sleet_look *look);
    sleet_action *act;
    bool asks_registry;
} rows[] = {
    /* condition         action                    asks      leads to */
    {is_unattended,      resume,                   false}, /* it keeps, and the clock runs */
    {holds_an_old_claim, let_go,                   false}, /* it holds nothing */
    {should_hold,        sleet_keeper_join,        true},  /* it holds, or the claim is lost */
    {needs_no_work,      admit,                    false}, /* OPEN */
    {should_keep,        take_over,                false}, /* it keeps */
    {cannot_wait,        sleet_keeper_refuse_wait, false}, /* REFUSED */
    {extension_is_due,   sleet_keeper_extend,      true},  /* ticks are open, or the claim is lost */
    {claim_is_due,       sleet_keeper_claim,       true},  /* it holds; no tick is open */
    {cannot_wait,        sleet_keeper_refuse_wait, false}, /* REFUSED */
    {extension_is_due,   sleet_keeper_extend,      true},  /* the same for the new claim */
    {round_is_due,       update_clock,             false}, /* the heartbeat */
    {is_ready,           admit,                    false}, /* OPEN */
    {cannot_wait,        sleet_keeper_refuse_wait, false}, /* REFUSED */
    {is_hopeless,        sleet_keeper_give_up,     false}, /* REFUSED */
};
/* clang-format on */

/* In one change, so that a refused caller finds the cause in the statistics. */
static void publish_failure(const sleet_keeper *keeper, const sleet_look *look)
{
    for (sleet_draft draft = {0}; sleet_state_edit(keeper, &draft);) {
        sleet_keeper_state *state = &draft.state;
        state->registry_errors++;
        snprintf(state->last_error, sizeof state->last_error, "%s", keeper->failure.message);
        if (state->claims != look->state.claims || !state->has_claim)
            continue;
        state->has_claim = keeper->outcome < SLEET_CLAIM_LOST;
        state->snapshot.fence.failing |= look->keeps || !state->has_claim;
    }
}

/* From the end of a round that this member has kept, to the next. */
static int64_t rest_ns(const sleet_keeper *own, const sleet_look *look)
{
    int64_t ns = sleet_keeper_round_ns(own);
    if (!look->holds || own->outcome > SLEET_TOO_SLOW)
        return ns;
    /* A little after the floor, as the counter may lag the kernel's clock. */
    const sleet_fence *fence = &look->state.snapshot.fence;
    int64_t floor_ns = sleet_keeper_ns_to_end_of(own, fence->floor, look->now.now_ns);
    if (floor_ns ? fence->mark <= fence->floor : mark_is_near(own, look))
        ns = sleet_min(ns, floor_ns + SLEET_CHECK_TOLERANCE_NS);
    return sleet_min(ns, look->state.next_extension_ns - look->now.map.boot_ns);
}

static int64_t end_round(sleet_keeper *own, const sleet_look *look)
{
    own->row = 0;
    if (round_is_due(own, look))
        own->next_round_ns = look->now.map.boot_ns + rest_ns(own, look);
    /* A member that does not keep looks as often as the mark is written. */
    int64_t ns = look->keeps ? own->next_round_ns - look->now.map.boot_ns
                             : sleet_min(own->registry->window_ns / 4, SLEET_SECOND_NS);
    if (!is_opening(own))
        return ns;
    if (own->outcome == SLEET_LEASE_RUNS || own->outcome == SLEET_ID_TAKEN)
        return sleet_min(own->outcome == SLEET_LEASE_RUNS ? LEASE_RETRY_NS : HOLDER_RETRY_NS,
                         own->patience_ns);
    int64_t floor_ns = sleet_min(wait_ns(own, look), ns);
    return sleet_min(floor_ns ? floor_ns + SLEET_CHECK_TOLERANCE_NS : MEMBER_RETRY_NS, ns);
}

int64_t sleet_keeper_step(sleet_keeper *keeper)
{
    sleet_look look;
    sleet_state_read(keeper, &look.state);
    look.now = look.state.timeline;
    sleet_timeline_follow(&look.now);
    look.minting_ns = sleet_time_map_at(&look.state.timeline.map, look.now.map.boot_ns);
    look.keeps = sleet_keeper_keeps(keeper, &look.state);
    look.holds = sleet_keeper_holds(keeper, &look.state);

    size_t row = keeper->row;
    if (row == 0)
        keeper->outcome = SLEET_DONE;
    while (row < SLEET_COUNT(rows) && !rows[row].applies(keeper, &look))
        row++;
    if (row == SLEET_COUNT(rows))
        return sleet_max(end_round(keeper, &look), 1);

    keeper->row = row + 1;
    keeper->next_round_ns = 0; /* a round that has begun stays due */
    sleet_keeper_outcome outcome = rows[row].act(keeper, &look);
    if (rows[row].asks_registry || outcome != SLEET_DONE)
        keeper->outcome = outcome;
    if (outcome >= SLEET_ID_TAKEN)
        publish_failure(keeper, &look);
    return 0;
}

int sleet_keeper_open(sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    bool is_default = registry->options->open_timeout_ns == SLEET_UNSET;
    int64_t timeout_ns =
        is_default ? registry->window_ns + 3 * SLEET_SECOND_NS : registry->options->open_timeout_ns;
    keeper->patience_ns = sleet_max(timeout_ns - keeper->segment->waited_ns, 0);
    keeper->standing = is_alone(keeper) ? SLEET_OPENING_ALONE : SLEET_OPENING;
    for (int64_t start_ns = sleet_boot_ns(), doubt_ns = 0; is_opening(keeper);) {
        int64_t pause_ns = sleet_keeper_step(keeper);
        if (pause_ns == 0)
            continue;
        /* The default waits out one doubt as well, whose length only the registry knows. */
        if (is_default && !doubt_ns)
            keeper->patience_ns += doubt_ns = sleet_registry_doubt_ns(registry);
        if (keeper->outcome > SLEET_MARK_WRITTEN)
            keeper->patience_ns -= sleet_boot_ns() - start_ns;
        keeper->patience_ns -= sleet_sleep_ns(pause_ns);
        start_ns = sleet_boot_ns();
    }
    keeper->row = 0;
    return keeper->standing == SLEET_OPEN
               ? 0
               : sleet_fail(error, keeper->failure.code, "%s", keeper->failure.message);
}

void sleet_keeper_leave(sleet_keeper *keeper, uint64_t last_id)
{
    sleet_keeper_let_go(keeper, last_id);
    /* If this fails, silence tells the others the same. */
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_keeps(keeper, &draft.state))
        draft.state.keeper = 0;
}
