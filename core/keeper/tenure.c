#include "keeper/tenure.h"

#include "base/error.h"

static const sleet_layout *layout_of(const sleet_tenure *tenure)
{
    return &tenure->registry->options->layout;
}

static void raise_floor(sleet_tenure *tenure, int64_t tick)
{
    tenure->fence.floor =
        sleet_max(tenure->fence.floor, sleet_min(tick, layout_of(tenure)->last_tick));
}

static void follow_charter(sleet_tenure *tenure)
{
    const sleet_layout *layout = layout_of(tenure);
    int64_t before_cut_over = sleet_layout_tick_before(layout, tenure->registry->until_ms);
    tenure->fence.last_tick = tenure->registry->until_ms == INT64_MAX
                                  ? layout->last_tick
                                  : sleet_min(layout->last_tick, before_cut_over);
}

void sleet_tenure_init(sleet_tenure *tenure, sleet_registry *registry, int64_t floor_ms)
{
    *tenure = (sleet_tenure){.registry = registry, .fence.refusal = SLEET_ELEASE};
    raise_floor(tenure, sleet_layout_tick_at(layout_of(tenure), floor_ms));
    follow_charter(tenure);
}

int sleet_tenure_claim(sleet_tenure *tenure, bool *may_end, sleet_error *error)
{
    sleet_registry *registry = tenure->registry;
    const sleet_layout *layout = layout_of(tenure);
    sleet_grant grant = {registry->options->datacenter, registry->options->machine, 0};
    if (registry->operations) {
        const sleet_grant *former = tenure->claims ? &tenure->grant : NULL;
        int status = sleet_registry_claim(registry, former, &grant, may_end, error);
        if (status != 0)
            return status;
    }

    raise_floor(tenure, sleet_layout_tick_at(layout, grant.mark_ms));
    raise_floor(tenure, sleet_layout_tick_from(layout, registry->from_ms) - 1);
    uint64_t node = (uint64_t)grant.datacenter << layout->shift[SLEET_FIELD_DATACENTER] |
                    (uint64_t)grant.machine << layout->shift[SLEET_FIELD_MACHINE];
    /* Until the registry has confirmed a mark, nothing is open under this claim. This also keeps
     * every tick to one machine ID, which the lanes rely on. */
    raise_floor(tenure, tenure->fence.mark);
    follow_charter(tenure);

    tenure->fence.node = node;
    tenure->fence.refusal = 0;
    tenure->grant = grant;
    tenure->asked_ms = grant.mark_ms;
    tenure->claims++;
    return 0;
}

static int extend_in_registry(sleet_tenure *tenure, sleet_error *error)
{
    sleet_registry *registry = tenure->registry;
    int status = registry->operations->extend(registry->store, tenure->asked_ms, error);
    if (status != 0)
        return status;

    /* After the mark, never before: see migrate.c. */
    int era = registry->era;
    status = sleet_registry_enter(registry, true, error);
    if (status == 0 && registry->era != era)
        status = sleet_fail(error, SLEET_EINVAL, "the registry's layout record was replaced");
    if (status == 0 || status == SLEET_EIO)
        return status;
    registry->operations->release(registry->store, SLEET_KEEP_MARK);
    return SLEET_ELEASE;
}

int sleet_tenure_extend(sleet_tenure *tenure, int64_t now_ns, sleet_error *error)
{
    sleet_fence *fence = &tenure->fence;
    const sleet_layout *layout = layout_of(tenure);
    if (!tenure->registry->operations) {
        fence->mark = fence->last_tick;
        return 0;
    }

    int64_t ahead_ms = (now_ns + tenure->registry->window_ns) / SLEET_MS_NS;
    int64_t mark = sleet_min(sleet_layout_tick_at(layout, ahead_ms), fence->last_tick);
    tenure->asked_ms = sleet_max(tenure->asked_ms,
                                 sleet_layout_tick_start_ms(layout, sleet_max(mark, fence->floor)));
    int status = extend_in_registry(tenure, error);
    fence->failing = status != 0;
    if (status == SLEET_ELEASE)
        fence->refusal = SLEET_ELEASE;
    if (status != 0)
        return status;
    follow_charter(tenure);
    fence->mark = sleet_max(fence->mark, sleet_min(mark, fence->last_tick));
    return 0;
}

void sleet_tenure_release(sleet_tenure *tenure, int64_t last_tick)
{
    sleet_registry *registry = tenure->registry;
    if (!registry->operations || !sleet_tenure_is_held(tenure))
        return;
    /* An open that was refused leaves the registry as it found it. */
    int64_t mark_ms = SLEET_KEEP_MARK;
    if (tenure->asked_ms > tenure->grant.mark_ms) {
        int64_t tick = sleet_max(last_tick, tenure->fence.floor);
        int64_t tick_ms = tick ? sleet_layout_tick_start_ms(layout_of(tenure), tick) : 0;
        mark_ms = sleet_max(tick_ms, tenure->grant.mark_ms);
    }
    registry->operations->release(registry->store, mark_ms);
    tenure->fence.refusal = SLEET_ELEASE;
}
