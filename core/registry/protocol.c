/* The claim protocol: store.h on top of storage.h, for every registry on a server.
 *
 * A machine ID's holder and mark are in one record, and whoever writes it puts a nonce of its own
 * there. So while a record bears a claim's nonce, nobody else has had the machine ID. The lease
 * only decides when another may take it. A claim needs no transaction across its records: its floor
 * is the highest mark that it took over, and a mark is confirmed once every record has it. */
#include "registry/protocol.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/nonce.h"
#include "base/system_clock.h"
#include "registry/remote.h"

/* The marks that a private claim may have written itself. Any other is a clone's, which has the
 * same nonce. A try that the server refused does not count: the clone may have tried that mark. */
typedef struct {
    int64_t confirmed_ms;
    int64_t lowest_unheard_ms; /* 0 unless a try since has gone unheard */
    int64_t highest_unheard_ms;
} own_marks;

struct sleet_store {
    sleet_remote remote;
    int64_t window_ns;
    sleet_run listed; /* by the last list, which saves the next claim a read */

    sleet_claim claim;
    int64_t nonce;    /* the claim's if it is shared, else our own */
    sleet_run run;    /* the claim's records. Unless it is held, they are still to be let go */
    bool has_written; /* any of them, or may have */
    own_marks marks;
    int64_t confirmed_until_ms; /* the end of the last lease that the server confirmed */
    int64_t clones_nonce;       /* that a clone has won from this store, or 0 */

    sleet_store *next_abandoned;
};

/* What a plan needs to know of the call that it serves. */
typedef struct {
    sleet_store *store;
    int64_t mark_ms;
    sleet_node *obstacle;
} call;

/* A holder extends with 3/4 of the window left, so an outage of half the window leaves 1/4: time
 * for the attempt that the outage swallowed and for one to a server that is still dead. It reports
 * failure before the fence. Without a claim there is no fence to race. */
static sleet_remote *start_call(sleet_store *store)
{
    sleet_remote *remote = &store->remote;
    int64_t shortest_ns = (remote->holding ? 1 : 3) * SLEET_SECOND_NS;
    int64_t window_ns = sleet_min(sleet_max(store->window_ns, shortest_ns), 60 * SLEET_SECOND_NS);
    remote->operations->allow(remote->storage,
                              (sleet_time_limit){remote->holding ? window_ns / 2 : window_ns,
                                                 window_ns / 10, remote->holding});
    return remote;
}

/* ---- What a record means --------------------------------------------------------------------- */

/* A record whose lease has ended counts as free, though its holder may go on with it until another
 * writes. */
static sleet_node standing(const sleet_store *store, const sleet_record *record)
{
    const sleet_node *node = &record->node;
    if (node->state != SLEET_NODE_HELD || store->remote.now_ms < record->until_ms)
        return *node;
    return (sleet_node){node->datacenter, node->machine, SLEET_NODE_FREE, .mark_ms = node->mark_ms};
}

static bool bears_our_nonce(const sleet_store *store, const sleet_record *record)
{
    return record->node.state == SLEET_NODE_HELD && record->nonce == store->nonce;
}

/* One from before a loss proves nothing: the server may have forgotten who wrote it since. */
static bool is_current(const sleet_store *store, const sleet_record *record)
{
    return record->generation == store->remote.header.generation;
}

static bool is_ours(const sleet_store *store, const sleet_record *record)
{
    return bears_our_nonce(store, record) &&
           (is_current(store, record) || SLEET_MUTATED(trusts_old_generation));
}

/* Nobody can have claimed it while a lease of ours still runs, whatever the server has forgotten.
 * Only the server's clock tells that, as this process may have been paused with its clocks. */
static bool may_restore(const sleet_store *store, const sleet_record *record)
{
    int64_t until_ms =
        sleet_max(store->confirmed_until_ms, bears_our_nonce(store, record) ? record->until_ms : 0);
    return !is_current(store, record) && record->node.state != SLEET_NODE_DAMAGED &&
           (store->remote.now_ms < until_ms || SLEET_MUTATED(restores_after_lease)) &&
           !SLEET_MUTATED(never_restores);
}

static bool is_clones(const sleet_store *store, const sleet_record *record)
{
    const own_marks *own = &store->marks;
    int64_t mark_ms = record->node.mark_ms;
    return !store->claim.nonce && bears_our_nonce(store, record) && mark_ms > own->confirmed_ms &&
           (mark_ms < own->lowest_unheard_ms || mark_ms > own->highest_unheard_ms);
}

static int refuse(const sleet_store *store, const sleet_node *node, sleet_node *obstacle,
                  sleet_error *error)
{
    *obstacle = *node;
    if (node->state == SLEET_NODE_DAMAGED)
        return sleet_fail(error, SLEET_EIO,
                          "%s's record of datacenter %" PRId64 " machine %" PRId64
                          " is damaged, or from a newer version of sleet",
                          store->remote.operations->name, node->datacenter, node->machine);
    static const char *const reasons[] = {[SLEET_NODE_FREE] = "has too high a mark",
                                          [SLEET_NODE_HELD] = "is held",
                                          [SLEET_NODE_RESERVED] = "is reserved"};
    return sleet_fail(error, SLEET_EBUSY, "datacenter %" PRId64 " machine %" PRId64 " %s",
                      node->datacenter, node->machine, reasons[node->state]);
}

/* ---- What becomes of a record: the plans of remote.h ----------------------------------------- */

static int hold(const sleet_store *store, sleet_record *record, int64_t mark_ms)
{
    if (!SLEET_MUTATED(member_lowers_mark) || !bears_our_nonce(store, record))
        mark_ms = sleet_max(mark_ms, record->node.mark_ms);
    *record = (sleet_record){store->claim.first, store->nonce,
                             .until_ms = sleet_remote_lease_end_ms(&store->remote)};
    record->node.state = SLEET_NODE_HELD;
    record->node.mark_ms = mark_ms;
    return 0;
}

static int plan_claim(void *context, sleet_record *record, sleet_error *error)
{
    const call *own = context;
    const sleet_store *store = own->store;
    if (is_ours(store, record)) /* by a write that went unheard */
        return SLEET_LEAVE;
    if (sleet_remote_require_no_doubt(&store->remote, error) != 0 &&
        !SLEET_MUTATED(claims_in_doubt))
        return SLEET_EBUSY;
    sleet_node found = standing(store, record);
    if (found.state == SLEET_NODE_FREE)
        return hold(store, record,
                    SLEET_MUTATED(no_floor_after_doubt) ? 0 : store->remote.header.doubt_until_ms);
    if (found.state != SLEET_NODE_HELD || !store->clones_nonce ||
        record->nonce != store->clones_nonce)
        return refuse(store, &found, own->obstacle, error);
    *own->obstacle = found;
    own->obstacle->state = SLEET_NODE_FREE;
    return sleet_fail_rival(error, SLEET_EBUSY, own->obstacle);
}

static int plan_join(void *context, sleet_record *record, sleet_error *error)
{
    const sleet_store *store = ((const call *)context)->store;
    if (is_ours(store, record) || may_restore(store, record))
        return SLEET_LEAVE;
    /* Another member may yet restore it. */
    if (!is_current(store, record) && sleet_remote_require_no_doubt(&store->remote, error) != 0)
        return SLEET_EBUSY;
    return sleet_fail(error, SLEET_ELEASE, "the shared claim's lease in %s has ended",
                      store->remote.operations->name);
}

static int plan_extension(void *context, sleet_record *record, sleet_error *error)
{
    const call *own = context;
    sleet_store *store = own->store;
    if (is_clones(store, record)) {
        store->clones_nonce = store->nonce;
        return sleet_fail_rival(error, SLEET_ELEASE, &record->node);
    }
    if (is_ours(store, record) || may_restore(store, record))
        return hold(store, record, own->mark_ms);
    const sleet_node *node = &record->node;
    char cause[128] = "has ended, or its record was deleted";
    if (node->pid && !bears_our_nonce(store, record))
        snprintf(cause, sizeof cause, "has passed to pid %" PRId64 " on %s", node->pid, node->host);
    return sleet_fail(error, SLEET_ELEASE,
                      "the lease on datacenter=%" PRId64 " machine=%" PRId64 " in %s %s",
                      node->datacenter, node->machine, store->remote.operations->name, cause);
}

static int plan_release(void *context, sleet_record *record, sleet_error *error)
{
    (void)error;
    const call *own = context;
    if (!is_ours(own->store, record) || is_clones(own->store, record))
        return SLEET_LEAVE;
    int64_t mark_ms = own->mark_ms == SLEET_KEEP_MARK ? record->node.mark_ms : own->mark_ms;
    *record = (sleet_record){.node.mark_ms = mark_ms};
    return 0;
}

static void note_write(void *context, const sleet_record *record, bool is_confirmed)
{
    sleet_store *store = ((const call *)context)->store;
    own_marks *own = &store->marks;
    int64_t mark_ms = record->node.mark_ms;
    store->has_written = true;
    if (is_confirmed) {
        own->confirmed_ms = sleet_max(own->confirmed_ms, mark_ms);
    } else if (mark_ms > own->confirmed_ms) {
        own->lowest_unheard_ms =
            own->lowest_unheard_ms ? sleet_min(own->lowest_unheard_ms, mark_ms) : mark_ms;
        own->highest_unheard_ms = sleet_max(own->highest_unheard_ms, mark_ms);
    }
}

/* ---- Holding machine IDs --------------------------------------------------------------------- */

static int change_claim(call own, int (*plan)(void *, sleet_record *, sleet_error *),
                        sleet_error *error)
{
    return sleet_remote_change(&own.store->remote, own.store->run,
                               (sleet_change){plan, note_write, &own}, error);
}

static void drop(sleet_run *run)
{
    free(run->records);
    *run = (sleet_run){0};
}

/* Frees the records that bear our nonce. A shared claim that was made is the segment's, and stays.
 */
static int let_go(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    sleet_remote *remote = &store->remote;
    bool stays = store->claim.nonce && remote->holding;
    int status = 0;
    if (store->run.count && store->has_written && !stays) {
        if (!remote->holding) /* a write may have gone unheard */
            status = sleet_remote_get(remote, store->run, error);
        if (status == 0)
            status = change_claim((call){store, mark_ms, NULL}, plan_release, error);
    }
    remote->holding = false;
    if (status == 0)
        drop(&store->run);
    return status;
}

/* Fills the claim's records from the last list, unless that would lead to a refusal. */
static bool recall(sleet_store *store)
{
    sleet_run listed = store->listed, run = store->run;
    bool is_free = listed.records && listed.era == run.era && !sleet_protocol_doubt_ns(store);
    for (size_t i = 0; is_free && i < listed.count; i++) {
        const sleet_record *record = &listed.records[i];
        uint64_t index = (uint64_t)(record->node.machine - store->claim.first.machine);
        if (record->node.datacenter != store->claim.first.datacenter || index >= run.count)
            continue;
        run.records[index] = *record;
        is_free = standing(store, record).state == SLEET_NODE_FREE;
    }
    return is_free;
}

/* Ends any earlier claim, and makes room for this one's records. */
static int prepare(sleet_store *store, const sleet_claim *claim, sleet_error *error)
{
    const sleet_storage_operations *operations = start_call(store)->operations;
    if (operations->machines_max && claim->machines > operations->machines_max)
        return sleet_fail(error, SLEET_EINVAL, "machines=%" PRId64 ": at most %" PRId64 " with %s",
                          claim->machines, operations->machines_max, operations->name);
    int status = let_go(store, SLEET_KEEP_MARK, error);
    if (status != 0)
        return status;
    sleet_record *records = calloc((size_t)claim->machines, sizeof *records);
    if (!records)
        return sleet_fail(error, SLEET_EIO, "out of memory for the claim's records");
    for (int64_t i = 0; i < claim->machines; i++) {
        records[i].node.datacenter = claim->first.datacenter;
        records[i].node.machine = claim->first.machine + i;
    }
    store->run = (sleet_run){claim->era, records, (size_t)claim->machines};
    store->claim = *claim;
    store->nonce = claim->nonce;
    store->has_written = false;
    store->marks = (own_marks){.confirmed_ms = INT64_MAX}; /* there is no clone yet */
    store->confirmed_until_ms = 0;
    return claim->nonce ? 0 : sleet_draw_nonce(&store->nonce, error);
}

/* All of the claim's records have just been confirmed. Returns the highest of their marks. */
static int64_t confirm(sleet_store *store)
{
    store->remote.holding = store->has_written = true;
    store->marks = (own_marks){0};
    store->confirmed_until_ms = INT64_MAX;
    for (size_t i = 0; i < store->run.count; i++) {
        const sleet_record *record = &store->run.records[i];
        store->marks.confirmed_ms = sleet_max(store->marks.confirmed_ms, record->node.mark_ms);
        store->confirmed_until_ms = sleet_min(store->confirmed_until_ms, record->until_ms);
    }
    return store->marks.confirmed_ms;
}

static int claim_machines(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                          sleet_node *obstacle, sleet_error *error)
{
    int status = prepare(store, claim, error);
    if (status != 0)
        return status;
    if (!recall(store))
        status = sleet_remote_get(&store->remote, store->run, error);
    drop(&store->listed);
    if (status == 0)
        status = change_claim((call){store, 0, obstacle}, plan_claim, error);
    if (status == 0)
        *mark_ms = confirm(store);
    else if (claim->nonce && status == SLEET_EIO) /* it may be made, and another member join it */
        drop(&store->run);
    else
        let_go(store, SLEET_KEEP_MARK, NULL);
    return status;
}

static int join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms, sleet_error *error)
{
    int status = prepare(store, claim, error);
    if (status == 0)
        status = sleet_remote_get(&store->remote, store->run, error);
    if (status == 0)
        status = change_claim((call){store, 0, NULL}, plan_join, error);
    if (status == 0)
        *mark_ms = confirm(store);
    return status;
}

static int extend(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (!start_call(store)->holding)
        return sleet_fail(error, SLEET_ELEASE, "there is no claim to extend");
    int status = change_claim((call){store, mark_ms, NULL}, plan_extension, error);
    if (status == 0)
        confirm(store);
    if (status == SLEET_ELEASE)
        let_go(store, SLEET_KEEP_MARK, NULL);
    return status;
}

static void release(sleet_store *store, int64_t mark_ms)
{
    if (start_call(store)->holding)
        let_go(store, mark_ms, NULL);
}

/* ---- Changing a machine ID that nobody holds ------------------------------------------------- */

typedef struct {
    sleet_store *store;
    const sleet_node *wanted;
    bool is_backfill; /* it keeps the state, and needs a mark below `below_ms` */
    int64_t below_ms;
    sleet_node *obstacle;
    int64_t nonce;
} command;

/* A rival may write the very same record, so only the nonce tells that a write was ours. */
static int plan_command(void *context, sleet_record *record, sleet_error *error)
{
    const command *own = context;
    if (record->nonce == own->nonce)
        return SLEET_LEAVE;
    if (sleet_remote_require_no_doubt(&own->store->remote, error) != 0)
        return SLEET_EBUSY;
    sleet_node found = standing(own->store, record);
    if (found.state == SLEET_NODE_HELD || found.state == SLEET_NODE_DAMAGED ||
        (own->is_backfill && found.mark_ms >= own->below_ms))
        return refuse(own->store, &found, own->obstacle, error);
    *record = (sleet_record){own->is_backfill ? found : *own->wanted, .nonce = own->nonce};
    record->node.mark_ms = sleet_max(own->wanted->mark_ms, found.mark_ms);
    return 0;
}

static int run_command(command own, int era, sleet_error *error)
{
    sleet_remote *remote = start_call(own.store);
    sleet_run run = {era, &(sleet_record){.node = *own.wanted}, 1};
    int status = sleet_draw_nonce(&own.nonce, error);
    if (status == 0)
        status = sleet_remote_get(remote, run, error);
    if (status == 0)
        status = sleet_remote_change(remote, run, (sleet_change){plan_command, NULL, &own}, error);
    return status;
}

static int reserve(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                   sleet_error *error)
{
    return run_command((command){store, node, .obstacle = obstacle}, era, error);
}

static int backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                    sleet_node *obstacle, sleet_error *error)
{
    return run_command((command){store, node, true, below_ms, .obstacle = obstacle}, era, error);
}

/* ---- The registry as a whole ----------------------------------------------------------------- */

static int open_store(const sleet_store_settings *settings, sleet_store **opened,
                      sleet_error *error)
{
    const sleet_storage_operations *operations = settings->storage;
    int64_t lease_ms = ((settings->window_ns - 1) / SLEET_SECOND_NS + 1) * 1000;
    if (operations->forgets == SLEET_FORGETS_EVERYTHING && lease_ms > SLEET_ASSUMED_LEASE_MS)
        return sleet_fail(error, SLEET_EINVAL,
                          "window: at most 10s with %s, as that is how long newcomers wait after "
                          "it has lost its data",
                          operations->name);
    sleet_store *store = calloc(1, sizeof *store);
    if (!store)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    store->window_ns = settings->window_ns;
    store->remote.operations = operations;
    store->remote.lease_ms = sleet_max(lease_ms, operations->shortest_lease_ms);
    int status = operations->open(settings, &store->remote.storage, error);
    if (status == 0)
        *opened = store;
    else
        free(store);
    return status;
}

static void close_store(sleet_store *store)
{
    sleet_remote *remote = &store->remote;
    /* Briefly: a lease that we fail to end runs out by itself. */
    remote->operations->allow(remote->storage,
                              (sleet_time_limit){SLEET_SECOND_NS, SLEET_SECOND_NS / 4, false});
    let_go(store, SLEET_KEEP_MARK, NULL);
    remote->operations->close(remote->storage);
    drop(&store->run);
    drop(&store->listed);
    free(store);
}

/* Its memory may be half changed, and is only put where a leak checker finds it. */
static void abandon_store(sleet_store *store)
{
    store->remote.operations->abandon(store->remote.storage);
    static sleet_store *_Atomic abandoned;
    store->next_abandoned = atomic_exchange(&abandoned, store);
}

static int read_layout_history(sleet_store *store, char text[SLEET_LAYOUT_HISTORY_SIZE],
                               sleet_error *error)
{
    int status = sleet_remote_get(start_call(store), (sleet_run){0}, error);
    if (status == 0)
        memcpy(text, sleet_protocol_layout_history(store), SLEET_LAYOUT_HISTORY_SIZE);
    return status;
}

static int swap_layout_history(sleet_store *store, const char *expected, const char *text,
                               sleet_error *error)
{
    return sleet_remote_swap_history(start_call(store), expected, text, error);
}

static int list(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                sleet_error *error)
{
    drop(&store->listed);
    store->listed.era = era;
    int status = sleet_remote_list(start_call(store), &store->listed, error);
    if (status != 0)
        drop(&store->listed);
    for (size_t i = 0; i < store->listed.count; i++) {
        sleet_node node = standing(store, &store->listed.records[i]);
        visit(&node, context);
    }
    return status;
}

static int identify(sleet_store *store, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    const sleet_remote *remote = start_call(store);
    return remote->operations->identify(remote->storage, identity, error);
}

static int check(sleet_store *store, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    sleet_remote *remote = start_call(store);
    int status = remote->operations->check(remote->storage, era, visit, context, error);
    if (status != 0 || !remote->operations->forgets)
        return status;
    /* Ours is read first, so that a slow answer is not taken for a clock that is ahead. */
    int64_t our_ms = sleet_wall_ns() / SLEET_MS_NS;
    status = sleet_remote_get(remote, (sleet_run){0}, error);
    if (status != 0)
        return status;

    sleet_error why;
    if (sleet_remote_require_no_doubt(remote, &why) != 0)
        visit(&(sleet_registry_finding){0, why.message, "sleet_open waits for that by default"},
              context);
    snprintf(why.message, sizeof why.message,
             "this host's clock is %" PRId64 " ms ahead of %s's, so IDs could repeat if %s loses "
             "writes while this host is cut off",
             our_ms - remote->now_ms, remote->operations->name, remote->operations->name);
    if (our_ms - remote->now_ms > SLEET_CLOCK_ALLOWANCE_MS)
        visit(&(sleet_registry_finding){0, why.message, "keep both clocks right with NTP"},
              context);
    return 0;
}

const char *sleet_protocol_layout_history(const sleet_store *store)
{
    return store->remote.stored.layout_history;
}

int64_t sleet_protocol_doubt_ns(const sleet_store *store)
{
    return sleet_remote_doubt_ms(&store->remote) * SLEET_MS_NS;
}

const sleet_store_operations sleet_protocol_store = {
    .leased = true,
    .open = open_store,
    .close = close_store,
    .abandon = abandon_store,
    .read_layout_history = read_layout_history,
    .swap_layout_history = swap_layout_history,
    .list = list,
    .claim = claim_machines,
    .join = join,
    .extend = extend,
    .release = release,
    .reserve = reserve,
    .backfill = backfill,
    .identify = identify,
    .check = check,
};
