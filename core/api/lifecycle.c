/* Opening, keeping, shutting down and closing a generator. */
#include <inttypes.h>
#include <stdio.h>

#include "api/generator.h"
#include "api/instances.h"
#include "base/error.h"
#include "base/fork.h"
#include "ids/spell.h"
#include "keeper/actions.h"
#include "segment/members.h"
#include "segment/settings.h"
#include "segment/shared.h"

/* ---- Planning: from the options and the host to a shape. It claims and starts nothing -------- */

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

/* Reads the options, and chooses the registry and the clock. */
static int sleet_plan(sleet *gen, const char *text, sleet_error *error)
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

/* Whether the options say enough to mint. */
static int sleet_plan_check_machine(const sleet *gen, sleet_error *error)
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

/* Once the topology is known, and any segment is mapped: a shared one overrules the choices. */
static void sleet_plan_lanes(sleet *gen)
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
    uint64_t format = !minter->uses_counter ? SLEET_LINE_FORMAT_KERNEL
                      : options->share      ? SLEET_LINE_FORMAT_SHARED
                                            : SLEET_LINE_FORMAT;
    lanes->shape = geometry->step_mask << 16 | format << 8 | geometry->time_shift;
    minter->has_cpu_register = has_cpu_register();
    minter->takes_runs = SLEET_TAKES_RUNS && !geometry->low_count &&
                         (!geometry->strict || SLEET_MUTATED(strict_takes_runs));
    minter->latch = &segment->start->latch;
    minter->epoch_ns = options->layout.info.epoch_ms * SLEET_MS_NS;
    minter->tick_ns = options->layout.info.tick_ms * SLEET_MS_NS;
    minter->tick_reciprocal = UINT64_MAX / (uint64_t)minter->tick_ns;
}

/* ---- Opening, keeping and closing ------------------------------------------------------------ */

static int start_threads(sleet *gen, sleet_error *error)
{
    return gen->options.keeper == SLEET_MANUAL
               ? 0
               : sleet_keeper_threads_start(&gen->threads, &gen->keeper, error);
}

static void end_keeper_use(sleet *gen)
{
    gen->minter.process->keeper_users--;
}

/* Around a call that works with the keeper's threads, store or locks. Either a shutdown waits for
 * it, or this gives false. */
static bool begin_keeper_use(sleet *gen)
{
    gen->minter.process->keeper_users++;
    sleet_arch_barrier(); /* pairs with the one in sleet_shutdown */
    if (!sleet_is_shut_down(&gen->minter))
        return true;
    end_keeper_use(gen);
    return false;
}

/* A forked child has its parent's mapping, and nothing else of its own yet. What it fails to get
 * here only keeps it from the keeper's work: the ticks inside the fence are the segment's. */
static void become_member(sleet *gen)
{
    sleet_registry_disconnect(&gen->registry, true);
    gen->keeper = (sleet_keeper){&gen->segment, &gen->minter.lanes, &gen->registry,
                                 gen->keeper.holds_locks, .standing = SLEET_FIRST_CALL};
    gen->threads = (sleet_keeper_threads){0};
    gen->lacks_threads = true;
    atomic_flag_clear(&gen->maintaining);
    sleet_members_join(&gen->segment);
    while (sleet_keeper_step(&gen->keeper) == 0)
        continue;
    sleet_instances_publish(gen);
    sleet_arch_release(); /* pairs with the acquire in sleet_prepare_process */
    sleet_arch_store(&gen->minter.process->attached, 1);
}

/* A child without them mints for as long as another member keeps, and so gets no error here. */
static void start_childs_threads(sleet *gen)
{
    sleet_error error;
    if (atomic_exchange(&gen->lacks_threads, false) && start_threads(gen, &error) != 0) {
        sleet_state_report(&gen->keeper, error.message);
        gen->lacks_threads = true;
    }
}

/* At a child's first call, and at any call that the keeper holds up. */
static int attach_child(sleet_minter *minter)
{
    sleet *gen = (sleet *)minter;
    bool attached = sleet_arch_load(&minter->process->attached);
    sleet_arch_acquire(); /* pairs with the release in become_member */
    if (attached && !gen->lacks_threads)
        return 0;
    if (!begin_keeper_use(gen))
        return SLEET_ECLOSED;
    int cancellation = sleet_hold_cancellation();
    sleet_hold_forks(); /* and the child's other threads */
    bool is_first = !sleet_arch_load(&minter->process->attached);
    bool fits = !is_first || sleet_settings_compare_time(&gen->segment.start->header, NULL) == 0;
    if (is_first && fits)
        become_member(gen);
    sleet_allow_forks();
    /* Not with forks held: it may have to wait for a thread that needs them. */
    if (fits)
        start_childs_threads(gen);
    end_keeper_use(gen);
    sleet_allow_cancellation(cancellation);
    return fits ? 0 : SLEET_EFORKED;
}

static int map_segment(sleet *gen, sleet_error *error)
{
    sleet_registry *registry = &gen->registry;
    sleet_segment_header header = {.uses_counter = gen->minter.uses_counter,
                                   .stream_count = (uint32_t)gen->options.streams};
    if (!gen->options.share)
        return sleet_segment_map_private(&gen->segment, header, &gen->topology, error);

    gen->minter.attach = attach_child;
    int status = registry->operations->identify(registry->store, registry->identity, error);
    if (status == 0)
        status = sleet_settings_write(&header, &gen->options, registry->identity,
                                      registry->window_ns, error);
    return status != 0 ? status
                       : sleet_segment_map_shared(&gen->segment, &gen->place, &header, registry,
                                                  &gen->topology, error);
}

static int start(sleet *gen, sleet_error *error)
{
    int status = sleet_plan_check_machine(gen, error);
    if (status == 0)
        status = sleet_instances_add(gen, error);
    if (status != 0 || sleet_has_manual_clock(gen)) {
        sleet_plan_lanes(gen);
        return status;
    }
    gen->registry.share = gen->options.share ? gen->place.directory : NULL;
    status = sleet_registry_connect(&gen->registry, error);
    if (status == 0)
        status = map_segment(gen, error);
    if (status != 0)
        return status;

    sleet_plan_lanes(gen);
    const sleet_store_operations *operations = gen->registry.operations;
    gen->keeper = (sleet_keeper){&gen->segment, &gen->minter.lanes, &gen->registry,
                                 .holds_locks = !operations || !operations->leased};
    status = sleet_keeper_open(&gen->keeper, error);
    /* A shared segment's floor knows nothing of one member's `after`, or of its earlier life. */
    if (gen->options.share)
        gen->minter.start_above = sleet_larger((uint64_t)sleet_max(gen->options.after, 0),
                                               sleet_lanes_last_id(&gen->minter.lanes));
    sleet_instances_publish(gen);
    return status != 0 ? status : start_threads(gen, error);
}

static int set_up(sleet *gen, const char *options, bool claim, sleet_error *error)
{
    int status = sleet_plan(gen, options, error);
    const char *share = gen->options.share;
    if (status == 0 && share)
        status = sleet_share_place_find(&gen->place, share, claim, error);
    /* One that joins a segment takes the lanes from there. */
    if (status == 0 && !sleet_has_manual_clock(gen) && !(share && claim))
        status = sleet_topology_load(&gen->topology, gen->options.cpus, share != NULL, error);
    if (status == 0 && claim)
        status = start(gen, error);
    else if (status == 0)
        sleet_plan_lanes(gen);
    sleet_topology_unload(&gen->topology);
    return status;
}

static sleet *create(const char *options, bool claim, sleet_error *error)
{
    sleet *gen = sleet_instances_allocate();
    if (!gen) {
        sleet_set_errno(error, "allocate", "a generator");
        return NULL;
    }
    sleet_error outcome = {0};
    int cancellation = sleet_hold_cancellation();
    if (set_up(gen, options, claim, &outcome) == 0) {
        outcome = (sleet_error){0};
    } else {
        sleet_close(gen);
        gen = NULL;
    }
    sleet_allow_cancellation(cancellation);
    if (error)
        *error = outcome;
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

/* Gives up all but the memory. Also takes a generator whose opening stopped at any point. */
static void release(sleet *gen, uint64_t last_id)
{
    /* In a child, the threads, the claim and the locks are the parent's, and the locks' page is
     * gone. */
    bool forked = gen->minter.process && !gen->minter.process->attached;
    if (forked) {
        gen->segment.lock = NULL;
    } else if (gen->keeper.segment) {
        sleet_keeper_threads_stop(&gen->threads);
        sleet_keeper_leave(&gen->keeper, last_id);
    }
    sleet_registry_disconnect(&gen->registry, forked);
    sleet_segment_leave(&gen->segment);
    sleet_instances_remove(gen);
}

static bool has_own_words(const sleet *gen)
{
    return gen->minter.latch && !gen->segment.path;
}

static void await_keeper_users(sleet *gen, unsigned count)
{
    while (gen->minter.process->keeper_users > count)
        sleet_sleep_ns(100 * SLEET_US_NS);
}

void sleet_shutdown(sleet *gen)
{
    if (!gen || !gen->minter.process)
        return;
    int cancellation = sleet_hold_cancellation();
    gen->minter.process->keeper_users++;
    bool is_first = sleet_arch_cas(&gen->minter.is_shut_down, 0, 1);
    /* Orders the flag before the seal, and before the look at the keeper's users. Pairs with the
     * acquire in check_word_past_mark, and the barrier in begin_keeper_use. */
    sleet_arch_barrier();
    if (is_first) {
        /* The slow path reads the flag; the seal and the serial end the quick paths. A child that
         * is joining may set the serial until it has left the keeper. */
        uint64_t last_id = has_own_words(gen) ? sleet_lanes_seal(&gen->minter.lanes) : SLEET_ANY_ID;
        await_keeper_users(gen, 1);
        sleet_arch_store(&gen->minter.process->line.serial, 0);
        release(gen, last_id);
    }
    end_keeper_use(gen);
    await_keeper_users(gen, 0); /* another thread's shutdown may have come first */
    sleet_allow_cancellation(cancellation);
}

void sleet_close(sleet *gen)
{
    if (!gen)
        return;
    int cancellation = sleet_hold_cancellation();
    if (!sleet_is_shut_down(&gen->minter)) {
        release(gen, has_own_words(gen) ? sleet_lanes_last_id(&gen->minter.lanes) : SLEET_ANY_ID);
    } else { /* this may be a child that was forked halfway through the shutdown */
        gen->segment.lock = NULL;
        sleet_instances_remove(gen);
    }
    sleet_segment_unmap(&gen->segment);
    sleet_topology_free(&gen->topology);
    sleet_instances_free(gen);
    sleet_allow_cancellation(cancellation);
}

int64_t sleet_maintain(sleet *gen)
{
    int status = sleet_prepare_process(sleet_minter_of(gen));
    if (status != 0)
        return status;
    if (gen->options.keeper != SLEET_MANUAL)
        return SLEET_EINVAL;
    if (sleet_has_manual_clock(gen))
        return 100 * SLEET_MS_NS; /* there is nothing to keep, but the caller's loop goes on */
    if (!begin_keeper_use(gen))
        return SLEET_ECLOSED;

    int cancellation = sleet_hold_cancellation();
    int64_t due_ns = SLEET_MS_NS;
    if (atomic_flag_test_and_set(&gen->maintaining)) { /* another thread is at it */
        sleet_keeper_update_clock_if_late(&gen->keeper);
    } else {
        while ((due_ns = sleet_keeper_step(&gen->keeper)) == 0)
            continue;
        atomic_flag_clear(&gen->maintaining);
    }
    end_keeper_use(gen);
    sleet_allow_cancellation(cancellation);
    return due_ns;
}
