#include "keeper/claim.h"

#include "base/system_clock.h"
#include "segment/members.h"
#include "segment/neighbours.h"

static bool has_store(const sleet_keeper *keeper)
{
    return keeper->registry->address.place != SLEET_AT_NONE;
}

void sleet_keeper_let_go(sleet_keeper *keeper, int64_t mark_ms)
{
    if (keeper->held && has_store(keeper))
        keeper->registry->operations->release(keeper->registry->store, mark_ms);
    keeper->held = 0;
}

static void hold(sleet_keeper *keeper, uint64_t claim, const sleet_grant *grant)
{
    keeper->held = claim;
    keeper->node =
        sleet_layout_node(sleet_keeper_layout(keeper), grant->datacenter, grant->machine);
    keeper->is_newcomer = false;
}

/* Other users' `local` registries are kept out by a lock that carries no mark. Their holder may
 * have minted in the tick in which we got that lock, and has not waited for our mark. */
static bool has_unseen_rivals(const sleet_keeper *keeper)
{
    return keeper->registry->address.place == SLEET_AT_LOCAL;
}

/* Nobody has held that lock while the segment had no members. So the present tick is lost, and all
 * open ticks are if the claim is. */
static sleet_keeper_outcome close_unheld_ticks(const sleet_keeper *keeper, bool is_claim_lost)
{
    if (!has_unseen_rivals(keeper) ||
        !(keeper->is_newcomer || sleet_members_are_gone(keeper->segment)))
        return SLEET_DONE;
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft)) {
        sleet_fence *fence = &draft.state.snapshot.fence;
        int64_t now = sleet_keeper_tick_at(keeper, sleet_state_now_ns(&draft.state));
        fence->floor =
            sleet_max(fence->floor, is_claim_lost ? fence->mark : sleet_min(now, fence->last_tick));
    }
    return draft.outcome;
}

sleet_keeper_outcome sleet_keeper_join(sleet_keeper *keeper, const sleet_keeper_state *state)
{
    if (!keeper->segment->path) /* a private claim has no other holder */
        return SLEET_CLAIM_LOST;
    sleet_grant grant = {state->datacenter, state->machine, 0, state->nonce};
    int status = sleet_registry_join(keeper->registry, &grant, &keeper->failure);
    if ((status == 0 || status == SLEET_ELEASE) &&
        close_unheld_ticks(keeper, status != 0) != SLEET_DONE) {
        keeper->registry->operations->release(keeper->registry->store, SLEET_KEEP_MARK);
        return SLEET_NO_COPY;
    }
    if (status == SLEET_ELEASE)
        return SLEET_CLAIM_LOST;
    keeper->may_end = status == SLEET_EBUSY && sleet_registry_doubt_ns(keeper->registry);
    if (keeper->may_end)
        return SLEET_ID_TAKEN;
    if (status != 0)
        return status == SLEET_EIO ? SLEET_REGISTRY_FAILED : SLEET_LAYOUT_CHANGED;

    sleet_keeper_state later;
    sleet_state_read(keeper, &later); /* after the mark: each is noted before it is written */
    if (grant.mark_ms <= later.asked_ms) {
        hold(keeper, state->claims, &grant);
        return SLEET_DONE;
    }
    keeper->registry->operations->release(keeper->registry->store, SLEET_KEEP_MARK);
    sleet_set_error(&keeper->failure, SLEET_EIO, "the segment was put back to an earlier state");
    return SLEET_ROLLED_BACK;
}

static int64_t last_tick_in_registry(const sleet_keeper *keeper)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    return sleet_min(layout->last_tick,
                     sleet_layout_tick_before(layout, keeper->registry->until_ms));
}

static void enter_grant(const sleet_keeper *keeper, const sleet_grant *grant,
                        sleet_keeper_state *state)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    sleet_fence *fence = &state->snapshot.fence;
    int64_t floor = sleet_max(sleet_layout_tick_at(layout, grant->mark_ms),
                              sleet_layout_tick_from(layout, keeper->registry->from_ms) - 1);
    /* Until the registry has confirmed a mark, nothing is open under this claim. This also keeps
     * every tick to one machine ID, which the lanes rely on. */
    floor = sleet_max(floor, fence->mark);
    fence->since = sleet_keeper_tick_at(keeper, sleet_state_now_ns(state));
    if (has_unseen_rivals(keeper))
        floor = sleet_max(floor, fence->since);
    fence->floor = sleet_max(fence->floor, sleet_min(floor, layout->last_tick));
    fence->last_tick = last_tick_in_registry(keeper);
    fence->node = keeper->node;

    state->claims++;
    state->has_claim = 1;
    state->datacenter = grant->datacenter;
    state->machine = grant->machine;
    state->nonce = grant->nonce;
    state->found_ms = grant->mark_ms;
    state->asked_ms = sleet_max(state->asked_ms, grant->mark_ms);
    state->next_extension_ns = 0;
}

sleet_keeper_outcome sleet_keeper_claim(sleet_keeper *keeper, const sleet_keeper_state *state,
                                        int64_t now_ns)
{
    const sleet_options *options = keeper->registry->options;
    sleet_grant grant = {options->datacenter, options->machine, 0, 0};
    sleet_grant former = {state->datacenter, state->machine, state->asked_ms, state->nonce};
    sleet_claimant claimant = {state->claims ? &former : NULL, keeper->is_newcomer, now_ns,
                               &keeper->segment->start->hints.pending_nonce};
    int status = has_store(keeper) ? sleet_registry_claim(keeper->registry, &claimant, &grant,
                                                          &keeper->may_end, &keeper->failure)
                                   : 0;
    if (status != 0)
        return status == SLEET_EBUSY ? SLEET_ID_TAKEN : SLEET_REGISTRY_FAILED;

    hold(keeper, state->claims + 1, &grant);
    /* A registry that was deleted has forgotten the marks of another segment's members. */
    if (keeper->segment->path && !SLEET_MUTATED(no_neighbours) &&
        sleet_neighbours_raise_mark(keeper->segment, options, &grant, &keeper->failure) != 0) {
        sleet_keeper_let_go(keeper, SLEET_KEEP_MARK);
        return SLEET_REGISTRY_FAILED;
    }
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && draft.state.claims == state->claims)
        enter_grant(keeper, &grant, &draft.state);
    if (draft.published)
        sleet_arch_cas(claimant.pending_nonce, (uint64_t)grant.nonce, 0);
    else /* another member was first, or no copy was free */
        sleet_keeper_let_go(keeper, SLEET_KEEP_MARK);
    return draft.outcome;
}

static sleet_keeper_outcome write_mark(sleet_keeper *keeper, int64_t mark_ms)
{
    sleet_registry *registry = keeper->registry;
    int status = registry->operations->extend(registry->store, mark_ms, &keeper->failure);
    if (status == SLEET_ELEASE) {
        keeper->held = 0;
        return SLEET_HOLD_GONE;
    }
    /* After the mark, never before: see migrate.c. */
    int era = registry->era;
    if (status == 0)
        status = sleet_registry_reenter(registry, &keeper->failure);
    if (status == 0 && registry->era != era)
        status = sleet_fail(&keeper->failure, SLEET_EINVAL, "the registry's layout was replaced");
    if (status == 0 || status == SLEET_EIO)
        return status == 0 ? SLEET_DONE : SLEET_REGISTRY_FAILED;
    sleet_keeper_let_go(keeper, SLEET_KEEP_MARK);
    return SLEET_LAYOUT_CHANGED;
}

/* A mark counts whoever had it confirmed, and however long ago, as long as the claim is the same.
 */
static sleet_keeper_outcome confirm(const sleet_keeper *keeper, int64_t mark, int64_t start_ns)
{
    int64_t window_ns = keeper->registry->window_ns, end_ns = sleet_boot_ns();
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_holds(keeper, &draft.state)) {
        sleet_fence *fence = &draft.state.snapshot.fence;
        fence->last_tick = last_tick_in_registry(keeper);
        fence->mark = sleet_max(fence->mark, sleet_min(mark, fence->last_tick));
        fence->node = keeper->node; /* it differs only after a stray write */
        fence->failing = 0;
        /* Three quarters of the window are left at any time, so an outage of half of it goes
         * unnoticed. */
        draft.state.next_extension_ns =
            sleet_max(sleet_min(draft.state.next_extension_ns, end_ns + window_ns / 4),
                      start_ns + window_ns / 4);
        if (sleet_keeper_keeps(keeper, &draft.state)) /* any other may have been stopped */
            draft.state.extension_took_ns = sleet_min(end_ns - start_ns, window_ns);
    }
    return draft.outcome;
}

sleet_keeper_outcome sleet_keeper_extend(sleet_keeper *keeper, int64_t now_ns)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t start_ns = sleet_boot_ns();
    if (!has_store(keeper))
        return confirm(keeper, INT64_MAX, start_ns);

    int64_t mark = sleet_keeper_tick_at(keeper, now_ns + keeper->registry->window_ns);
    sleet_draft draft = {0};
    const sleet_fence *fence = &draft.state.snapshot.fence;
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_holds(keeper, &draft.state)) {
        int64_t tick = sleet_max(sleet_min(mark, fence->last_tick), fence->floor);
        draft.state.asked_ms =
            sleet_max(draft.state.asked_ms, sleet_layout_tick_start_ms(layout, tick));
    }
    sleet_keeper_outcome outcome =
        draft.published ? write_mark(keeper, draft.state.asked_ms) : draft.outcome;
    if (!draft.published || outcome != SLEET_DONE)
        return outcome;

    /* Where locks fail, the former holder may still be writing. A claim's first ticks therefore
     * open only by an extension after its floor, which reads the record back. */
    if (sleet_keeper_tick_at(keeper, now_ns) <= fence->floor)
        return confirm(keeper, 0, start_ns) == SLEET_DONE ? SLEET_MARK_WRITTEN : SLEET_NO_COPY;
    /* A cut-over that was taken back meanwhile may have kept what was asked below `mark`. */
    return confirm(keeper, sleet_min(mark, sleet_layout_tick_at(layout, draft.state.asked_ms)),
                   start_ns);
}

int64_t sleet_keeper_closing_mark(const sleet_keeper *keeper, uint64_t last_id)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    /* An open that was refused leaves the registry as it found it. */
    if (last_id == SLEET_ANY_ID || state.asked_ms <= state.found_ms)
        return SLEET_KEEP_MARK;
    uint64_t last_used = last_id >> keeper->lanes->geometry.time_shift;
    int64_t tick = sleet_max((int64_t)last_used, state.snapshot.fence.floor);
    int64_t tick_ms = tick ? sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), tick) : 0;
    return sleet_max(tick_ms, state.found_ms);
}
