#include "api/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "ids/spell.h"

static int choose_clock(sleet *gen, sleet_error *error)
{
    if (gen->options.clock == SLEET_CLOCK_KERNEL) {
        snprintf(gen->clock_reason, sizeof gen->clock_reason, "asked for with clock=kernel");
        return 0;
    }
    gen->minter.uses_counter =
        sleet_counter_is_trusted(gen->clock_reason, sizeof gen->clock_reason);
    if (!gen->minter.uses_counter && gen->options.clock == SLEET_CLOCK_TSC)
        return sleet_fail(error, SLEET_EINVAL, "clock=tsc: %s; use auto or kernel",
                          gen->clock_reason);
    return 0;
}

/* A sandbox or an emulator may keep another number in the register than its kernel gives. The
 * thread may also move between the two looks. */
static bool has_cpu_register(void)
{
    for (int tries = sleet_arch_has_cpu_register() ? 3 : 0; tries > 0; tries--)
        if (sleet_read_cpu() == sleet_arch_cpu())
            return true;
    return false;
}

static int check_epoch(const sleet_layout *layout, sleet_error *error)
{
    int64_t now_ms = sleet_wall_ns() / SLEET_MS_NS;
    if (layout->info.epoch_ms <= now_ms)
        return 0;
    return sleet_fail(error, SLEET_EINVAL,
                      "epoch=%" PRId64 ": %s is in the future, as the clock reads %s; did you mean "
                      "an earlier date, or is the clock not set?",
                      layout->info.epoch_ms, sleet_spell(layout->info.epoch_ms).text,
                      sleet_spell(now_ms).text);
}

/* It looks at nothing on the host, $SLEET_REGISTRY included. */
static int plan_manual(sleet *gen, sleet_error *error)
{
    sleet_options *options = &gen->options;
    const char *refused = options->machine == SLEET_AUTO      ? "machine=auto"
                          : options->datacenter == SLEET_AUTO ? "datacenter=auto"
                          : options->share                    ? "share"
                          : options->registry && strcmp(options->registry, "none") != 0
                              ? "any registry but none"
                              : NULL;
    if (refused)
        return sleet_fail(error, SLEET_EINVAL,
                          "clock=manual claims nothing and shares nothing, so it cannot have %s",
                          refused);
    options->registry = "none";
    options->order = SLEET_ORDER_STRICT;
    snprintf(gen->clock_reason, sizeof gen->clock_reason, "asked for with clock=manual");
    return sleet_registry_plan(&gen->registry, options, error);
}

int sleet_plan(sleet *gen, const char *text, sleet_error *error)
{
    sleet_options *options = &gen->options;
    gen->minter.options = options;
    int status = sleet_options_parse(options, text, error);
    if (status != 0 || sleet_has_manual_clock(gen))
        return status != 0 ? status : plan_manual(gen, error);

    status = check_epoch(&options->layout, error);
    if (status == 0)
        status = sleet_registry_plan(&gen->registry, options, error);
    if (status == 0 && options->share && gen->registry.address.place == SLEET_AT_NONE)
        return sleet_fail(error, SLEET_EINVAL,
                          "share needs a registry: with registry=none, nothing would stop a second "
                          "segment if the first were deleted");
    return status != 0 ? status : choose_clock(gen, error);
}

int sleet_plan_check_machine(const sleet *gen, sleet_error *error)
{
    const sleet_options *options = &gen->options;
    const sleet_address *address = &gen->registry.address;
    if (options->machine == SLEET_UNSET)
        return sleet_fail(
            error, SLEET_EINVAL, "machine must be given: a number from 0 to %" PRId64 "%s",
            options->layout.info.machines - 1, sleet_has_manual_clock(gen) ? "" : ", or auto");
    if (address->place == SLEET_AT_NONE &&
        (options->machine == SLEET_AUTO || options->datacenter == SLEET_AUTO))
        return sleet_fail(
            error, SLEET_EINVAL,
            "%s=auto needs a registry to choose from; with registry=none give a number",
            options->machine == SLEET_AUTO ? "machine" : "datacenter");
    const sleet_registry_finding *objection = sleet_address_objection(address, options);
    if (objection)
        return sleet_fail(error, SLEET_EINVAL, "%s: %s", objection->text, objection->remedy);
    return 0;
}

void sleet_plan_lanes(sleet *gen)
{
    const sleet_options *options = &gen->options;
    const sleet_segment *segment = &gen->segment;
    sleet_minter *minter = &gen->minter;
    sleet_lanes *lanes = &minter->lanes;
    if (segment->start)
        *lanes = sleet_segment_lanes(segment);
    const sleet_geometry *geometry = &lanes->geometry;
    lanes->geometry =
        sleet_geometry_plan(&options->layout, options->machines,
                            sleet_larger(gen->topology.lane_count, 1) + (size_t)options->streams,
                            options->order == SLEET_ORDER_STRICT);
    if (!segment->start)
        return;

    if (minter->uses_counter != segment->start->header.uses_counter)
        snprintf(gen->clock_reason, sizeof gen->clock_reason,
                 "the segment's first member chose it");
    minter->uses_counter = segment->start->header.uses_counter;
    /* A mask that loses its top bits here only sends a few more calls to the slow path. */
    uint64_t format = minter->uses_counter ? SLEET_LINE_FORMAT : SLEET_LINE_FORMAT_KERNEL;
    lanes->shape = geometry->step_mask << 16 | format << 8 | geometry->time_shift;
    minter->has_cpu_register = has_cpu_register();
    minter->takes_runs = SLEET_TAKES_RUNS && !geometry->low_count &&
                         (!geometry->strict || SLEET_MUTATED(strict_takes_runs));
    minter->view_offset = (char *)segment->view - (char *)segment->start;
    minter->latch = &segment->start->latch;
    minter->epoch_ns = options->layout.info.epoch_ms * SLEET_MS_NS;
    minter->tick_ns = options->layout.info.tick_ms * SLEET_MS_NS;
    minter->tick_reciprocal = UINT64_MAX / (uint64_t)minter->tick_ns;
}
