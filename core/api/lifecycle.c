/* Opening, keeping, shutting down and closing a generator. */
#include "api/generator.h"
#include "api/instances.h"
#include "api/plan.h"
#include "base/error.h"
#include "base/fork.h"
#include "keeper/actions.h"
#include "segment/members.h"
#include "segment/settings.h"
#include "segment/shared.h"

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
        /* The slow path reads the flag. These end the quick paths of streams, and of runs and
         * lanes. A child that is joining may set the serial until then. */
        sleet_segment_blank_view(&gen->segment);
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
