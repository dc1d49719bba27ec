/* Opening and closing a generator. */
#include "api/generator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/roster.h"
#include "base/error.h"
#include "ids/spell.h"
#include "keeper/admission.h"

static int choose_clock(sleet *gen, sleet_error *error)
{
    if (gen->options.clock == SLEET_CLOCK_KERNEL) {
        snprintf(gen->clock_reason, sizeof gen->clock_reason, "asked for with clock=kernel");
        return 0;
    }
    gen->uses_counter = sleet_counter_is_trusted(gen->clock_reason, sizeof gen->clock_reason);
    if (!gen->uses_counter && gen->options.clock == SLEET_CLOCK_TSC)
        return sleet_fail(error, SLEET_EINVAL, "clock=tsc: %s; use auto or kernel",
                          gen->clock_reason);
    return 0;
}

static int choose_commit(sleet *gen, sleet_error *error)
{
    const char *no_rseq = sleet_arch_rseq_open(&gen->lanes.rseq_area);
    if (no_rseq && gen->options.commit == SLEET_COMMIT_RSEQ)
        return sleet_fail(error, SLEET_EINVAL, "commit=rseq: %s; use auto or cas", no_rseq);
    if (gen->options.commit == SLEET_COMMIT_CAS)
        no_rseq = "asked for with commit=cas";
    else if (gen->lanes.geometry.strict)
        no_rseq = "all CPUs write the one strict word";
    gen->lanes.rseq = !no_rseq;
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

/* All that sleet_inspect does. */
static int plan(sleet *gen, const char *text, sleet_error *error)
{
    sleet_options *options = &gen->options;
    int status = sleet_options_parse(options, text, error);
    if (status == 0)
        status = check_epoch(&options->layout, error);
    if (status == 0)
        status = sleet_registry_plan(&gen->registry, options, error);
    if (status == 0)
        status = sleet_topology_load(&gen->topology, options->cpus, error);
    if (status != 0)
        return status;
    gen->lanes.geometry =
        sleet_geometry_plan(&options->layout, options->machines, gen->topology.lane_count,
                            options->order == SLEET_ORDER_STRICT);
    status = choose_clock(gen, error);
    return status != 0 ? status : choose_commit(gen, error);
}

static int check_machine(const sleet *gen, sleet_error *error)
{
    const sleet_options *options = &gen->options;
    const sleet_address *address = &gen->registry.address;
    if (options->machine == SLEET_UNSET)
        return sleet_fail(error, SLEET_EINVAL,
                          "machine must be given: a number from 0 to %" PRId64 ", or auto",
                          options->layout.info.machines - 1);
    if (options->machine != SLEET_AUTO && options->datacenter != SLEET_AUTO)
        return 0;
    const char *option = options->machine == SLEET_AUTO ? "machine" : "datacenter";
    if (address->place == SLEET_AT_NONE)
        return sleet_fail(
            error, SLEET_EINVAL,
            "%s=auto needs a registry to choose from; with registry=none give a number", option);
    if (!address->named)
        return sleet_fail(
            error, SLEET_EINVAL,
            "%s=auto needs the registry option or SLEET_REGISTRY, lest containers that "
            "share no directory all take one ID; on one host say registry=local",
            option);
    return 0;
}

/* The time up to which IDs may exist that the registry knows nothing of. */
static int64_t own_floor_ms(const sleet *gen)
{
    const sleet_layout *layout = &gen->options.layout;
    /* With no registry, an earlier run may have closed within this very tick. */
    int64_t floor_ms = gen->registry.operations ? 0 : sleet_wall_ns() / SLEET_MS_NS;
    if (gen->options.after == SLEET_UNSET)
        return floor_ms;
    int64_t tick =
        sleet_min(gen->options.after >> layout->shift[SLEET_FIELD_TIME], layout->last_tick);
    return sleet_max(floor_ms, sleet_layout_tick_start_ms(layout, tick));
}

static sleet_path choose_path(const sleet *gen)
{

    if (gen->lanes.geometry.strict)
        return SLEET_PATH_STRICT;
    return gen->lanes.rseq ? SLEET_PATH_RSEQ : SLEET_PATH_CAS;
}

static int start(sleet *gen, sleet_error *error)
{
    int status = check_machine(gen, error);
    if (status == 0)
        status = sleet_cells_create(&gen->lanes, &gen->topology, error);
    if (status == 0)
        status = sleet_roster_add(gen, error);
    if (status == 0)
        status = sleet_registry_connect(&gen->registry, error);
    if (status != 0)
        return status;
    if (!sleet_reader_enrol())
        return sleet_fail_errno(error, "allocate", "this thread's record");

    const sleet_layout_info *layout = &gen->options.layout.info;
    gen->clock.epoch_ns = layout->epoch_ms * SLEET_MS_NS;
    gen->clock.tick_ns = layout->tick_ms * SLEET_MS_NS;
    gen->clock.tick_reciprocal = UINT64_MAX / (uint64_t)gen->clock.tick_ns;
    gen->path = choose_path(gen);
    gen->cpus_on[gen->path] = gen->uses_counter ? gen->lanes.cpu_limit : 0;
    sleet_keeper_init(&gen->keeper, &gen->clock, &gen->registry, gen->uses_counter,
                      own_floor_ms(gen));
    status = sleet_keeper_admit(&gen->keeper, error);
    if (status != 0 || gen->options.keeper == SLEET_MANUAL)
        return status;
    return sleet_keeper_thread_start(&gen->thread, &gen->keeper, gen->options.keeper, error);
}

static sleet *create(const char *options, bool claim, sleet_error *error)
{
    sleet *gen = aligned_alloc(_Alignof(sleet), sizeof *gen);
    if (!gen) {
        sleet_set_errno(error, "allocate", "a generator");
        return NULL;
    }
    memset(gen, 0, sizeof *gen);
    if (plan(gen, options, error) != 0 || (claim && start(gen, error) != 0)) {
        sleet_close(gen);
        return NULL;
    }
    sleet_topology_unload(&gen->topology);
    if (error)
        *error = (sleet_error){0};
    return gen;
}

sleet *sleet_open(const char *options, sleet_error *error)
{
    return create(options, true, error);
}

sleet *sleet_inspect(const char *options, sleet_error *error)
{
    return create(options, false, error);
}

/* Also takes a generator whose opening stopped at any point. */
void sleet_close(sleet *gen)
{
    if (!gen)
        return;
    /* A child has no keeper thread, and the claim and the mark are its parent's. */
    bool forked = gen->serial && sleet_lanes_are_forked(&gen->lanes);
    if (!forked && gen->keeper.clock) {
        sleet_keeper_thread_stop(&gen->thread);
        sleet_tenure_release(&gen->keeper.tenure, sleet_cells_last_tick(&gen->lanes));
    }
    sleet_registry_disconnect(&gen->registry, forked);
    sleet_roster_remove(gen);
    sleet_snapshot_pool_free(&gen->keeper.pool);
    sleet_cells_free(&gen->lanes);
    sleet_topology_free(&gen->topology);
    free(gen);
}

int64_t sleet_maintain(sleet *gen)
{
    int status = sleet_prepare_thread(gen);
    if (status != 0)
        return status;
    if (gen->options.keeper != SLEET_MANUAL)
        return SLEET_EINVAL;
    if (atomic_flag_test_and_set(&gen->maintaining))
        return SLEET_MS_NS; /* another thread is at it */
    int64_t due_ns = sleet_keeper_step(&gen->keeper);
    atomic_flag_clear(&gen->maintaining);
    return due_ns;
}
