#include "keeper/lease.h"

#include "base/error.h"
#include "base/system_clock.h"
#include "keeper/state.h"
#include "segment/settings.h"

static bool has_store(const sleet_keeper *keeper)
{
    return keeper->registry->address.place != SLEET_AT_NONE;
}

static void let_go(sleet_keeper *keeper, int64_t mark_ms)
{
    if (keeper->held && has_store(keeper))
        keeper->registry->operations->release(keeper->registry->store, mark_ms);
    keeper->held = 0;
}

/* A forked child connects anew, and only when it has to. */
static int connect_store(const sleet_keeper *keeper, sleet_error *error)
{
    return keeper->registry->operations ? 0 : sleet_registry_connect(keeper->registry, error);
}

/* A member that has changed its root or mounts may find another registry under the same address.
 * It must neither give up the claim on that one's word, nor claim there. */
static int check_identity(const sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    if (!keeper->segment->path)
        return 0;
    char identity[SLEET_IDENTITY_SIZE];
    int status = registry->operations->identify(registry->store, identity, error);
    if (status == 0 && !sleet_settings_name_registry(&keeper->segment->start->header, identity))
        return sleet_fail(error, SLEET_EIO, "%.150s no longer leads to the segment's registry",
                          registry->address.text);
    return status;
}

/* A member that has just lost its own hold knows that the loss was in the segment's registry. */
static int join(sleet_keeper *keeper, sleet_keeper_state *state, bool lost_hold, sleet_error *error)
{
    uint64_t claim = state->claims;
    sleet_grant grant = {state->datacenter, state->machine, 0, state->nonce};
    int status = connect_store(keeper, error);
    if (status == 0)
        status = sleet_registry_join(keeper->registry, &grant, error);
    if (status == SLEET_ELEASE && !lost_hold && check_identity(keeper, error) != 0)
        return SLEET_EIO;
    if (status != 0)
        return status;
    keeper->held = claim;

    /* Every mark is noted in the segment before it is written. */
    sleet_state_read(keeper, state);
    if (grant.mark_ms <= state->asked_ms)
        return 0;
    let_go(keeper, SLEET_KEEP_MARK);
    return sleet_fail(error, SLEET_ELEASE, "the segment was put back to an earlier state");
}

int sleet_lease_join(sleet_keeper *keeper, sleet_error *error)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    uint64_t claim = state.claims;
    if (sleet_state_has_claim(&state, keeper->held))
        return 0;
    let_go(keeper, SLEET_KEEP_MARK);
    if (!state.has_claim)
        return sleet_fail(error, SLEET_ELEASE, "there is no claim");
    keeper->saw_loss = false;
    int status = join(keeper, &state, false, error);
    if (status == SLEET_ELEASE)
        sleet_state_note_failure(keeper, claim, status, error);
    return status;
}

static int64_t last_tick_in_registry(const sleet_keeper *keeper)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t until_ms = keeper->registry->until_ms;
    return until_ms == INT64_MAX
               ? layout->last_tick
               : sleet_min(layout->last_tick, sleet_layout_tick_before(layout, until_ms));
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
    fence->floor = sleet_max(fence->floor, sleet_min(floor, layout->last_tick));
    fence->since = sleet_keeper_tick_at(keeper, sleet_state_now_ns(state));
    fence->last_tick = last_tick_in_registry(keeper);
    fence->node = sleet_layout_node(layout, grant->datacenter, grant->machine);

    state->claims++;
    state->has_claim = 1;
    state->datacenter = grant->datacenter;
    state->machine = grant->machine;
    state->nonce = grant->nonce;
    state->found_ms = state->asked_ms = grant->mark_ms;
    state->next_extension_ns = 0;
}

static int claim_in_registry(sleet_keeper *keeper, const sleet_keeper_state *state,
                             sleet_grant *grant, bool *may_end, sleet_error *error)
{
    sleet_grant former = {state->datacenter, state->machine, 0, 0};
    int status = connect_store(keeper, error);
    if (status == 0 && !keeper->saw_loss)
        status = check_identity(keeper, error);
    return status != 0 ? status
                       : sleet_registry_claim(keeper->registry, state->claims ? &former : NULL,
                                              grant, may_end, error);
}

int sleet_lease_claim(sleet_keeper *keeper, bool *may_end, sleet_error *error)
{
    const sleet_options *options = keeper->registry->options;
    sleet_draft draft;
    sleet_state_read(keeper, &draft.state);
    if (draft.state.has_claim)
        return 0;
    let_go(keeper, SLEET_KEEP_MARK);
    uint64_t claim = draft.state.claims + 1;
    sleet_grant grant = {options->datacenter, options->machine, 0, 0};
    int status =
        has_store(keeper) ? claim_in_registry(keeper, &draft.state, &grant, may_end, error) : 0;
    if (status != 0)
        return status;

    keeper->held = claim;
    keeper->saw_loss = false;
    do {
        sleet_state_draft(keeper, &draft);
        if (draft.state.claims + 1 != claim) { /* another member was first */
            let_go(keeper, SLEET_KEEP_MARK);
            return 0;
        }
        enter_grant(keeper, &grant, &draft.state);
    } while (!sleet_state_publish(keeper, &draft));
    return 0;
}

/* A member can lose its own hold, as when its program closes descriptors, while the claim stands.
 */
static int extend_in_store(sleet_keeper *keeper, int64_t mark_ms, sleet_error *error)
{
    const sleet_registry *registry = keeper->registry;
    int status = registry->operations->extend(registry->store, mark_ms, error);
    if (status != SLEET_ELEASE || !keeper->segment->path)
        return status;
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    if (!sleet_state_has_claim(&state, keeper->held))
        return status;
    keeper->held = 0;
    sleet_error why;
    status = join(keeper, &state, true, &why);
    if (status == 0)
        return registry->operations->extend(registry->store, mark_ms, error);
    return status == SLEET_EIO ? status : SLEET_ELEASE;
}

static int extend_in_registry(sleet_keeper *keeper, int64_t mark_ms, sleet_error *error)
{
    sleet_registry *registry = keeper->registry;
    int status = extend_in_store(keeper, mark_ms, error);
    if (status != 0)
        return status;

    /* After the mark, never before: see migrate.c. */
    int era = registry->era;
    status = sleet_registry_enter(registry, true, error);
    if (status == 0 && registry->era != era)
        status = sleet_fail(error, SLEET_EINVAL, "the registry's layout record was replaced");
    if (status == 0 || status == SLEET_EIO)
        return status;
    let_go(keeper, SLEET_KEEP_MARK);
    return SLEET_ELEASE;
}

/* Notes what is about to be asked of the registry, and returns it; or -1 if the claim has gone. */
static int64_t ask(const sleet_keeper *keeper, int64_t mark)
{
    sleet_draft draft;
    do {
        sleet_state_draft(keeper, &draft);
        if (!sleet_state_has_claim(&draft.state, keeper->held))
            return -1;
        const sleet_fence *fence = &draft.state.snapshot.fence;
        int64_t tick = sleet_max(sleet_min(mark, fence->last_tick), fence->floor);
        draft.state.asked_ms = sleet_max(
            draft.state.asked_ms, sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), tick));
    } while (!sleet_state_publish(keeper, &draft));
    return draft.state.asked_ms;
}

/* A mark counts whoever had it confirmed, and however long ago, as long as the claim is the same.
 */
static void confirm(const sleet_keeper *keeper, int64_t mark, int64_t start_ns)
{
    int64_t window_ns = keeper->registry->window_ns, took_ns = sleet_boot_ns() - start_ns;
    sleet_draft draft;
    do {
        sleet_state_draft(keeper, &draft);
        if (!sleet_state_has_claim(&draft.state, keeper->held))
            return;
        sleet_fence *fence = &draft.state.snapshot.fence;
        fence->last_tick = last_tick_in_registry(keeper);
        fence->mark = sleet_max(fence->mark, sleet_min(mark, fence->last_tick));
        fence->failing = 0;
        /* Three quarters of the window are left at any time, so an outage of half of it goes
         * unnoticed. */
        draft.state.next_extension_ns =
            sleet_max(draft.state.next_extension_ns, start_ns + window_ns / 4);
        if (draft.state.keeper == keeper->segment->member) /* any other may have been stopped */
            draft.state.extension_took_ns = sleet_min(took_ns, window_ns);
    } while (!sleet_state_publish(keeper, &draft));
}

int sleet_lease_extend(sleet_keeper *keeper, int64_t now_ns, sleet_error *error)
{
    int64_t start_ns = sleet_boot_ns();
    if (!has_store(keeper)) {
        confirm(keeper, INT64_MAX, start_ns);
        return 0;
    }
    int status = sleet_lease_join(keeper, error);
    if (status != 0) {
        if (status != SLEET_ELEASE) /* which is noted already */
            sleet_state_note_failure(keeper, 0, status, error);
        return status;
    }

    uint64_t claim = keeper->held;
    int64_t mark = sleet_keeper_tick_at(keeper, now_ns + keeper->registry->window_ns);
    int64_t mark_ms = ask(keeper, mark);
    if (mark_ms < 0)
        return sleet_fail(error, SLEET_ELEASE, "the claim was lost meanwhile");
    status = extend_in_registry(keeper, mark_ms, error);
    if (status == SLEET_ELEASE) {
        keeper->held = 0;
        keeper->saw_loss = true;
    }
    if (status != 0) {
        sleet_state_note_failure(keeper, claim, status, error);
        return status;
    }
    /* A cut-over that was taken back meanwhile may have kept what was asked below `mark`. */
    confirm(keeper, sleet_min(mark, sleet_layout_tick_at(sleet_keeper_layout(keeper), mark_ms)),
            start_ns);
    return 0;
}

void sleet_lease_release(sleet_keeper *keeper)
{
    sleet_keeper_state state;
    sleet_state_read(keeper, &state);
    /* An open that was refused leaves the registry as it found it. */
    int64_t mark_ms = SLEET_KEEP_MARK;
    if (!keeper->segment->path && state.asked_ms > state.found_ms) {
        uint64_t last_used =
            sleet_lanes_last_id(keeper->lanes) >> keeper->lanes->geometry.time_shift;
        int64_t tick = sleet_max((int64_t)last_used, state.snapshot.fence.floor);
        int64_t tick_ms = tick ? sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), tick) : 0;
        mark_ms = sleet_max(tick_ms, state.found_ms);
    }
    let_go(keeper, mark_ms);
}
