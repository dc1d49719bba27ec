/* The keeper's actions on the registry.
 *
 * Uniqueness rests on one rule: fence.mark is raised only to what the registry durably holds under
 * the segment's present claim, and fence.floor is at least the mark that the claim found. */
#include "ids/spell.h"
#include "keeper/actions.h"
#include "segment/members.h"
#include "segment/neighbours.h"

static bool has_store(const sleet_keeper *keeper)
{
    return keeper->registry->address.place != SLEET_AT_NONE;
}

/* The tick of `last_id`, but not below the floor. */
static int64_t closing_mark(const sleet_keeper *keeper, uint64_t last_id)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    /* An open that was refused leaves the registry as it found it. */
    if (state.asked_ms <= state.found_ms)
        return SLEET_KEEP_MARK;
    uint64_t last_used = last_id >> keeper->lanes->geometry.time_shift;
    int64_t tick = sleet_max((int64_t)last_used, state.snapshot.fence.floor);
    int64_t tick_ms = tick ? sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), tick) : 0;
    return sleet_max(tick_ms, state.found_ms);
}

void sleet_keeper_let_go(sleet_keeper *keeper, uint64_t last_id)
{
    if (keeper->held && has_store(keeper))
        keeper->registry->operations->release(
            keeper->registry->store,
            last_id == SLEET_ANY_ID ? SLEET_KEEP_MARK : closing_mark(keeper, last_id));
    keeper->held = 0;
}

static void hold(sleet_keeper *keeper, uint64_t claim, const sleet_grant *grant)
{
    keeper->held = claim;
    keeper->node =
        sleet_layout_node(sleet_keeper_layout(keeper), grant->datacenter, grant->machine);
    if (keeper->standing == SLEET_OPENING_ALONE)
        keeper->standing = SLEET_OPENING;
}

static sleet_keeper_outcome kept_out(const sleet_keeper *keeper, bool may_end)
{
    return may_end && keeper->standing >= SLEET_OPENING ? SLEET_LEASE_RUNS : SLEET_ID_TAKEN;
}

/* Other users' `local` registries are kept out by a lock that carries no mark. Their holder may
 * have minted in the tick in which we got that lock, and has not waited for our mark. */
static bool has_unseen_rivals(const sleet_keeper *keeper)
{
    return keeper->registry->address.place == SLEET_AT_LOCAL;
}

/* Nobody has held that lock while the segment had no members, so the present tick is lost. */
static sleet_keeper_outcome close_unheld_tick(const sleet_keeper *keeper)
{
    if (!has_unseen_rivals(keeper) ||
        !(keeper->standing == SLEET_OPENING_ALONE || sleet_members_are_gone(keeper->segment)))
        return SLEET_DONE;
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft)) {
        sleet_fence *fence = &draft.state.snapshot.fence;
        int64_t now = sleet_keeper_tick_at(keeper, sleet_state_now_ns(&draft.state));
        fence->floor = sleet_max(fence->floor, sleet_min(now, fence->last_tick));
    }
    return draft.outcome;
}

sleet_keeper_outcome sleet_keeper_join(sleet_keeper *keeper, const sleet_look *look)
{
    const sleet_keeper_state *state = &look->state;
    if (!keeper->segment->path) /* a private claim has no other holder */
        return SLEET_CLAIM_LOST;
    sleet_grant grant = {state->datacenter, state->machine, 0, state->nonce};
    int status = sleet_registry_join(keeper->registry, &grant, &keeper->failure);
    if (status == 0 && close_unheld_tick(keeper) != SLEET_DONE) {
        keeper->registry->operations->release(keeper->registry->store, SLEET_KEEP_MARK);
        return SLEET_NO_COPY;
    }
    if (status == SLEET_EBUSY && sleet_registry_doubt_ns(keeper->registry))
        return kept_out(keeper, true);
    if (status != 0)
        return status == SLEET_EIO ? SLEET_REGISTRY_FAILED : SLEET_CLAIM_LOST;

    sleet_keeper_state later;
    sleet_state_read(keeper, &later); /* after the mark: each is noted before it is written */
    if (grant.mark_ms <= later.asked_ms) {
        hold(keeper, state->claims, &grant);
        return SLEET_DONE;
    }
    keeper->registry->operations->release(keeper->registry->store, SLEET_KEEP_MARK);
    sleet_set_error(&keeper->failure, SLEET_EIO, "the segment was put back to an earlier state");
    return SLEET_CLAIM_LOST;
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

sleet_keeper_outcome sleet_keeper_claim(sleet_keeper *keeper, const sleet_look *look)
{
    const sleet_keeper_state *state = &look->state;
    const sleet_options *options = keeper->registry->options;
    sleet_grant grant = {options->datacenter, options->machine, 0, 0};
    sleet_grant former = {state->datacenter, state->machine, state->asked_ms, state->nonce};
    sleet_claimant claimant = {state->claims ? &former : NULL,
                               keeper->standing == SLEET_OPENING_ALONE, look->now.now_ns,
                               &keeper->segment->start->hints.pending_nonce};
    bool may_end = false;
    int status = has_store(keeper) ? sleet_registry_claim(keeper->registry, &claimant, &grant,
                                                          &may_end, &keeper->failure)
                                   : 0;
    if (status != 0)
        return status == SLEET_EBUSY ? kept_out(keeper, may_end) : SLEET_REGISTRY_FAILED;

    hold(keeper, state->claims + 1, &grant);
    /* A registry that was deleted has forgotten the marks of another segment's members. */
    if (keeper->segment->path && !SLEET_MUTATED(no_neighbours) &&
        sleet_neighbours_raise_mark(keeper->segment, options, &grant, &keeper->failure) != 0) {
        sleet_keeper_let_go(keeper, SLEET_ANY_ID);
        return SLEET_REGISTRY_FAILED;
    }
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && draft.state.claims == state->claims)
        enter_grant(keeper, &grant, &draft.state);
    if (draft.published)
        sleet_arch_cas(claimant.pending_nonce, (uint64_t)grant.nonce, 0);
    else /* another member was first, or no copy was free */
        sleet_keeper_let_go(keeper, SLEET_ANY_ID);
    return draft.outcome;
}

/* Gives a store's code. After any but SLEET_EIO, this member holds nothing. */
static int write_mark(sleet_keeper *keeper, int64_t mark_ms)
{
    sleet_registry *registry = keeper->registry;
    int status = registry->operations->extend(registry->store, mark_ms, &keeper->failure);
    if (status == SLEET_ELEASE) {
        keeper->held = 0;
        return status;
    }
    /* After the mark, never before: see migrate.c. */
    int era = registry->era;
    if (status == 0)
        status = sleet_registry_reenter(registry, &keeper->failure);
    if (status == 0 && registry->era != era)
        status = sleet_fail(&keeper->failure, SLEET_EINVAL, "the registry's layout was replaced");
    if (status == 0 || status == SLEET_EIO)
        return status;
    sleet_keeper_let_go(keeper, SLEET_ANY_ID);
    return SLEET_EINVAL;
}

/* This member's lock or connection may have gone while a shared claim still stands. Joining tells,
 * but once is enough. */
static sleet_keeper_outcome write_mark_or_rejoin(sleet_keeper *keeper, const sleet_look *look,
                                                 int64_t mark_ms)
{
    int status = write_mark(keeper, mark_ms);
    if (status == SLEET_ELEASE) {
        sleet_error cause = keeper->failure;
        sleet_keeper_outcome outcome = sleet_keeper_join(keeper, look);
        if (outcome == SLEET_CLAIM_LOST)
            keeper->failure = cause;
        if (outcome != SLEET_DONE)
            return outcome;
        status = write_mark(keeper, mark_ms);
    }
    return status == 0           ? SLEET_DONE
           : status == SLEET_EIO ? SLEET_REGISTRY_FAILED
                                 : SLEET_CLAIM_LOST;
}

/* A mark counts whoever had it confirmed, and however long ago, as long as the claim is the same.
 */
static sleet_keeper_outcome confirm(const sleet_keeper *keeper, int64_t mark, int64_t start_ns,
                                    int64_t end_ns)
{
    int64_t window_ns = keeper->registry->window_ns;
    sleet_draft draft = {0};
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_holds(keeper, &draft.state)) {
        sleet_fence *fence = &draft.state.snapshot.fence;
        fence->last_tick = last_tick_in_registry(keeper);
        fence->mark = sleet_max(fence->mark, sleet_min(mark, fence->last_tick));
        fence->node = keeper->node; /* it differs only after a stray write */
        /* Calls blame a lost claim until the new one's floor has passed, unless that lies so far
         * ahead that a clock must be wrong. */
        int64_t now_ns = sleet_time_map_at(&draft.state.timeline.map, end_ns);
        if (mark || fence->floor > sleet_keeper_tick_at(keeper, now_ns + 2 * window_ns))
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

static sleet_keeper_outcome report_slowness(sleet_keeper *keeper, int64_t took_ns)
{
    sleet_set_error(&keeper->failure, SLEET_EIO,
                    "writing to the registry takes %s for machines=%" PRId64 ", which is too slow "
                    "for a window of %s; use window=%" PRId64 "s or more",
                    sleet_spell_duration(took_ns / SLEET_MS_NS).text,
                    keeper->registry->options->machines,
                    sleet_spell_duration(keeper->registry->window_ns / SLEET_MS_NS).text,
                    4 * took_ns / SLEET_SECOND_NS + 1);
    sleet_state_report(keeper, keeper->failure.message);
    return SLEET_TOO_SLOW;
}

sleet_keeper_outcome sleet_keeper_extend(sleet_keeper *keeper, const sleet_look *look)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t start_ns = sleet_boot_ns(), window_ns = keeper->registry->window_ns;
    if (!has_store(keeper))
        return confirm(keeper, INT64_MAX, start_ns, start_ns);

    int64_t mark = sleet_keeper_tick_at(keeper, look->now.now_ns + window_ns);
    sleet_draft draft = {0};
    const sleet_fence *fence = &draft.state.snapshot.fence;
    while (sleet_state_edit(keeper, &draft) && sleet_keeper_holds(keeper, &draft.state)) {
        int64_t tick = sleet_max(sleet_min(mark, fence->last_tick), fence->floor);
        draft.state.asked_ms =
            sleet_max(draft.state.asked_ms, sleet_layout_tick_start_ms(layout, tick));
    }
    sleet_keeper_outcome outcome =
        draft.published ? write_mark_or_rejoin(keeper, look, draft.state.asked_ms) : draft.outcome;
    if (!draft.published || outcome != SLEET_DONE)
        return outcome;

    /* Where locks fail, the former holder may still be writing. A claim's first ticks therefore
     * open only by an extension after its floor, which reads the record back. */
    bool opens = sleet_keeper_tick_at(keeper, look->now.now_ns) > fence->floor;
    /* A cut-over that was taken back meanwhile may have kept what was asked below `mark`. */
    mark = sleet_min(mark, sleet_layout_tick_at(layout, draft.state.asked_ms));
    int64_t end_ns = sleet_boot_ns();
    if (confirm(keeper, opens ? mark : 0, start_ns, end_ns) != SLEET_DONE)
        return SLEET_NO_COPY;
    /* One slow write may be a hiccup, or a stop of this process. */
    if (sleet_min(end_ns - start_ns, draft.state.extension_took_ns) > window_ns / 2)
        return report_slowness(keeper, end_ns - start_ns);
    return opens ? SLEET_DONE : SLEET_MARK_WRITTEN;
}
