#include "api/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "ids/spell.h"
#include "lanes/streams.h"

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

static int choose_commit(sleet *gen, const char *no_rseq, sleet_error *error)
{
    if (no_rseq && gen->options.commit == SLEET_COMMIT_RSEQ)
        return sleet_fail(error, SLEET_EINVAL, "commit=rseq: %s; use auto or cas", no_rseq);
    if (gen->options.commit == SLEET_COMMIT_CAS)
        no_rseq = "asked for with commit=cas";
    gen->uses_rseq = !no_rseq;
    gen->commit_reason = no_rseq ? no_rseq : "libc has registered a restartable sequence area";
    return 0;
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
    gen->commit_reason = "";
    return sleet_registry_plan(&gen->registry, options, error);
}

int sleet_plan(sleet *gen, const char *text, sleet_error *error)
{
    sleet_options *options = &gen->options;
    ptrdiff_t rseq_area;
    const char *no_rseq = sleet_arch_rseq_open(&rseq_area);
    gen->minter.lanes.rseq_area = (int32_t)rseq_area;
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
    if (status == 0)
        status = choose_clock(gen, error);
    return status != 0 ? status : choose_commit(gen, no_rseq, error);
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

static sleet_commit follow_segment(sleet *gen)
{
    bool can_rseq = gen->uses_rseq;
    if (gen->segment.start) {
        const sleet_segment_header *header = &gen->segment.start->header;
        if (gen->minter.uses_counter != header->uses_counter)
            snprintf(gen->clock_reason, sizeof gen->clock_reason,
                     "the segment's first member chose it");
        gen->minter.uses_counter = header->uses_counter;
        gen->uses_rseq = header->uses_rseq;
    }
    if (gen->minter.lanes.geometry.strict) {
        if (gen->options.commit != SLEET_COMMIT_CAS)
            gen->commit_reason = "all CPUs write the one strict word";
        return SLEET_BY_SHARED_WORD;
    }
    if (gen->uses_rseq == can_rseq)
        return can_rseq ? SLEET_BY_RSEQ : SLEET_BY_CAS;
    /* The two commits are never mixed on one word. */
    gen->commit_reason = can_rseq
                             ? "the segment's first member chose it"
                             : "the segment's lanes take rseq, so this member mints as a guest";
    return can_rseq ? SLEET_BY_CAS : SLEET_BY_SHARED_WORD;
}

void sleet_plan_lanes(sleet *gen)
{
    const sleet_options *options = &gen->options;
    sleet_minter *minter = &gen->minter;
    sleet_lanes *lanes = &minter->lanes;
    lanes->geometry =
        sleet_geometry_plan(&options->layout, options->machines,
                            sleet_larger(gen->topology.lane_count, 1) + (size_t)options->streams,
                            options->order == SLEET_ORDER_STRICT);
    lanes->commit = follow_segment(gen);
    if (!gen->segment.start)
        return;

    sleet_segment_view(&gen->segment, lanes);
    sleet_streams_plan(lanes, (uint32_t)options->streams, minter->uses_counter);
    sleet_segment_start *view = gen->segment.view ? gen->segment.view : gen->segment.start;
    minter->callers_streams = lanes->stream_count ? view->streams : &view->shared.lane;
    minter->latch = &gen->segment.start->latch;
    minter->epoch_ns = options->layout.info.epoch_ms * SLEET_MS_NS;
    minter->tick_ns = options->layout.info.tick_ms * SLEET_MS_NS;
    minter->tick_reciprocal = UINT64_MAX / (uint64_t)minter->tick_ns;
    uint16_t cpus = minter->cache_offset ? (uint16_t)sleet_min(lanes->cpu_limit, UINT16_MAX) : 0;
    minter->quick_cpus[lanes->commit] = minter->uses_counter ? cpus : 0;
    minter->rseq_cpus = lanes->commit == SLEET_BY_RSEQ ? cpus : 0;
}
