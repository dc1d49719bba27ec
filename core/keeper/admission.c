#include "keeper/admission.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "ids/spell.h"

#define RETRY_NS (200 * SLEET_MS_NS)

static int claim(sleet_keeper *keeper, int64_t *left_ns, sleet_error *error)
{
    for (;;) {
        int64_t start_ns = sleet_boot_ns();
        bool may_end = false;
        int status = sleet_tenure_claim(&keeper->tenure, &may_end, error);
        if (status != SLEET_EBUSY || !may_end || *left_ns <= 0)
            return status;
        *left_ns -= sleet_boot_ns() - start_ns;
        *left_ns -= sleet_sleep_ns(sleet_max(sleet_min(RETRY_NS, *left_ns), 1));
    }
}

static int refuse_floor(const sleet_keeper *keeper, int64_t wait_ms, sleet_error *error)
{
    const sleet_tenure *tenure = &keeper->tenure;
    const sleet_layout *layout = &tenure->registry->options->layout;
    int64_t floor_ms = sleet_layout_tick_start_ms(layout, tenure->fence.floor);
    char cause[96] = "the ID in the option after is from";
    const char *way_out = "check that ID's layout";
    if (tenure->fence.floor == sleet_layout_tick_at(layout, tenure->grant.mark_ms)) {
        snprintf(cause, sizeof cause, "datacenter=%" PRId64 " machine=%" PRId64 " has its mark at",
                 tenure->grant.datacenter, tenure->grant.machine);
        way_out = "use another machine ID";
    } else if (tenure->fence.floor ==
               sleet_layout_tick_from(layout, tenure->registry->from_ms) - 1) {
        snprintf(cause, sizeof cause, "the cut-over to this layout is at");
        floor_ms = tenure->registry->from_ms;
        way_out = "use the old layout";
    }

    return sleet_fail(
        error, SLEET_ECLOCK, "%s %s, and the clock reads %s: wait %.3f s (see open_timeout), or %s",
        cause, sleet_spell(floor_ms).text, sleet_spell(keeper->timeline.wall_ns / SLEET_MS_NS).text,
        (double)wait_ms / 1e3, way_out);
}

static int refuse_end(const sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->tenure.registry;
    int64_t end_ms = registry->options->layout.info.end_ms;
    if (registry->until_ms < end_ms)
        return sleet_fail(error, SLEET_EEXHAUSTED,
                          "the registry moved to another layout at %s; open with that one",
                          sleet_spell(registry->until_ms).text);
    return sleet_fail(error, SLEET_EEXHAUSTED,
                      "this layout's time bits ran out at %s; it mints only with a newer epoch",
                      sleet_spell(end_ms).text);
}

/* Sets *wait_ns to how long the floor is still in the way, or refuses. */
static int look_ahead(sleet_keeper *keeper, int64_t left_ns, int64_t *wait_ns, sleet_error *error)
{
    const sleet_fence *fence = &keeper->tenure.fence;
    const sleet_layout *layout = &keeper->tenure.registry->options->layout;
    int64_t now_ns = sleet_course_at(&keeper->timeline.course, sleet_boot_ns());
    int64_t now_ms = now_ns / SLEET_MS_NS;
    if (sleet_layout_tick_at(layout, now_ms) > fence->last_tick)
        return refuse_end(keeper, error);

    /* A millisecond is always waited for, whatever the timeout. */
    int64_t wait_ms = sleet_layout_tick_start_ms(layout, fence->floor + 1) - now_ms;
    if (wait_ms > sleet_max(left_ns + SLEET_MS_NS, 0) / SLEET_MS_NS)
        return refuse_floor(keeper, wait_ms, error);
    *wait_ns = wait_ms > 0 ? wait_ms * SLEET_MS_NS - now_ns % SLEET_MS_NS : 0;
    return 0;
}

int sleet_keeper_admit(sleet_keeper *keeper, sleet_error *error)
{
    const sleet_registry *registry = keeper->tenure.registry;
    int64_t left_ns = registry->options->open_timeout_ns;
    if (left_ns == SLEET_UNSET)
        left_ns = registry->window_ns + 3 * SLEET_SECOND_NS;

    /* Before the claim too: what cannot work should leave no trace in the registry. */
    int64_t wait_ns;
    int status = look_ahead(keeper, left_ns, &wait_ns, error);
    if (status == 0)
        status = claim(keeper, &left_ns, error);
    if (status == 0)
        status = look_ahead(keeper, left_ns, &wait_ns, error);

    while (status == 0) {
        /* Stepping while we wait keeps a lease alive, and follows the clock. */
        int64_t due_ns = sleet_keeper_step(keeper);
        const sleet_fence *fence = &keeper->tenure.fence;
        if (fence->refusal || (fence->failing && fence->mark == 0))
            return sleet_fail(error, SLEET_EIO, "%s", keeper->last_error.message);
        if (!keeper->clock->snapshot)
            return sleet_fail(error, SLEET_EIO, "out of memory for the clock's snapshots");

        status = look_ahead(keeper, left_ns, &wait_ns, error);
        if (status != 0 || wait_ns == 0)
            break;
        /* A little over, as the counter may lag the kernel's clock. */
        left_ns -= sleet_sleep_ns(sleet_min(wait_ns + SLEET_CHECK_TOLERANCE_NS, due_ns + 1));
    }
    return status;
}
