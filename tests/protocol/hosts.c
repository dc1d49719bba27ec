/* Hosts that claim, extend, release and crash as keepers do, and the checks on what they get. */
#include "registry/remote.h"
#include "world.h"

#define HISTORY "the layout"

enum { GRANTS_MAX = 4096, WINDOW_MAX_MS = 20000 };

/* The times for which a claim or a back-fill may have minted. */
typedef struct {
    int64_t machine, machines;
    int64_t floor_ms, mark_ms; /* above the one, up to the other */
    int64_t nonce;
} grant;

/* What one host's generator has, or with `share` two hosts' generators. */
typedef struct {
    bool is_shared;
    int64_t window_ms, skew_ms;
    grant *held;   /* or NULL */
    grant pending; /* the last claim that a member has tried */
    int64_t asked_ms;
} segment;

static const sleet_store_operations *const protocol = &sleet_protocol_store;
static grant grants[GRANTS_MAX];
static int grant_count;
static segment segments[HOSTS];

void hosts_start(void)
{
    sleet_forgetting forgets = simulated_storage.forgets;
    for (segment *own = segments; own < segments + HOSTS; own++) {
        own->is_shared = own == segments;
        own->window_ms =
            CHANCE_PICK(2000, 4000, forgets == SLEET_FORGETS_EVERYTHING ? 10000 : WINDOW_MAX_MS);
        own->skew_ms = chance_between(-8000, forgets ? SLEET_CLOCK_ALLOWANCE_MS : 8000);
    }
}

static grant *add_grant(grant fresh)
{
    if (grant_count == GRANTS_MAX)
        fail_run("too many claims");
    grants[grant_count] = fresh;
    return &grants[grant_count++];
}

static void raise_mark(grant *own, int64_t mark_ms)
{
    own->mark_ms = sleet_max(own->mark_ms, mark_ms);
    for (const grant *other = grants; other < grants + grant_count; other++) {
        int64_t machine = sleet_max(own->machine, other->machine);
        int64_t both_ms =
            sleet_min(own->mark_ms, other->mark_ms) - sleet_max(own->floor_ms, other->floor_ms);
        if (other != own && both_ms > 0 && machine < own->machine + own->machines &&
            machine < other->machine + other->machines)
            fail_run("duplicate: two claims have machine %" PRId64 " for %" PRId64 " ms", machine,
                     both_ms);
    }
}

static sleet_store *open_store(int64_t window_ms)
{
    sleet_store *store;
    sleet_store_settings settings = {.storage = &simulated_storage,
                                     .window_ns = window_ms * SLEET_MS_NS};
    if (protocol->open(&settings, &store, NULL) != 0)
        fail_run("cannot open a store");
    return store;
}

static sleet_claim claim_of(const grant *wanted)
{
    return (sleet_claim){
        .first.machine = wanted->machine, .machines = wanted->machines, .nonce = wanted->nonce};
}

static void pass_over(const sleet_node *node, void *context)
{
    (void)node, (void)context;
}

static int claim(sleet_store *store, grant *wanted)
{
    int status = protocol->swap_layout_history(store, "", HISTORY, NULL);
    if (chance_one_in(2)) /* as `auto` does */
        protocol->list(store, 0, pass_over, NULL, NULL);
    sleet_claim asked = claim_of(wanted);
    return status != 0 && status != SLEET_EAGAIN
               ? status
               : protocol->claim(store, &asked, &wanted->floor_ms, &(sleet_node){0}, NULL);
}

static int join(sleet_store *store, grant *wanted)
{
    sleet_claim asked = claim_of(wanted);
    return protocol->join(store, &asked, &wanted->floor_ms, NULL);
}

/* The grant that the store now holds, or NULL. */
static grant *acquire(sleet_store *store, segment *own)
{
    grant *held = own->held, wanted = held ? *held : own->pending;
    memset(this_host->lease_ends_ms, 0, sizeof this_host->lease_ends_ms);
    own->pending.nonce = 0;
    int status = wanted.nonce ? join(store, &wanted) : SLEET_ELEASE;
    if (held && own->held == held && status == SLEET_ELEASE)
        own->held = NULL;
    if (held)
        return status == 0 ? held : NULL;
    if (status != 0) {
        wanted = (grant){.machine = chance_between(0, MACHINES - 1)};
        wanted.machines = chance_between(1, sleet_min(2, MACHINES - wanted.machine));
        wanted.nonce = own->is_shared ? chance_between(1, INT64_MAX) : 0;
        own->pending = wanted;
        status = claim(store, &wanted);
    }
    if (status != 0 || own->held) {
        protocol->release(store, SLEET_KEEP_MARK);
        return NULL;
    }
    own->pending.nonce = 0;
    own->asked_ms = wanted.mark_ms = wanted.floor_ms = sleet_max(wanted.floor_ms, own->asked_ms);
    return own->held = add_grant(wanted);
}

/* False if the claim is lost. */
static bool extend(sleet_store *store, segment *own, grant *held)
{
    int64_t mark_ms = own->asked_ms =
        sleet_max(own->asked_ms, now_ms + own->skew_ms + own->window_ms);
    wait_ms(chance_one_in(20) ? chance_spread(1, 5000) : 0);
    sleet_error error;
    bool had_history = *sleet_protocol_layout_history(store);
    int status = protocol->extend(store, mark_ms, &error);
    if (status == 0 && own->held == held)
        raise_mark(held, mark_ms);
    if (status == 0 && had_history && !*sleet_protocol_layout_history(store))
        fail_run("history: a holder has not put it back");
    if (status != SLEET_ELEASE)
        return true;

    int64_t lease_end_ms = INT64_MAX;
    for (int64_t i = 0; i < held->machines; i++)
        lease_end_ms = sleet_min(lease_end_ms, this_host->lease_ends_ms[held->machine + i]);
    if (now_ms < lease_end_ms && lease_end_ms - own->window_ms > clock_was_wrong_ms)
        fail_run("stopped: with %" PRId64 " ms of its lease left, %s", lease_end_ms - now_ms,
                 error.message);
    return false;
}

static void backfill(sleet_store *store)
{
    sleet_node node = {.machine = chance_between(0, MACHINES - 1), .mark_ms = now_ms / 4000 * 4000};
    int64_t below_ms = node.mark_ms - 3999;
    if (protocol->backfill(store, 0, &node, below_ms, &(sleet_node){0}, NULL) == 0)
        raise_mark(add_grant((grant){node.machine, 1, .floor_ms = below_ms - 1}), node.mark_ms);
}

/* From an open to a close or a crash. */
static void live(segment *own)
{
    sleet_store *store = open_store(own->window_ms);
    grant *held = NULL;
    while (faults_strike && !chance_one_in(30)) {
        if (held && held != own->held)
            protocol->release(store, SLEET_KEEP_MARK);
        if (held && (held != own->held || !extend(store, own, held)))
            held = NULL;
        else if (!held && !simulated_storage.forgets && chance_one_in(4))
            backfill(store);
        else if (!held && (held = acquire(store, own)))
            continue;
        own->held = own->is_shared ? own->held : held;
        wait_ms(held ? own->window_ms / 4 : chance_spread(50, 2000));
    }
    bool closes = chance_one_in(2);
    if (held && !own->is_shared && closes)
        held->mark_ms = sleet_max(sleet_min(held->mark_ms, now_ms + own->skew_ms), held->floor_ms);
    if (held && closes)
        protocol->release(store, held->mark_ms);
    (closes ? protocol->close : protocol->abandon)(store);
    if (!own->is_shared)
        *own = (segment){false, own->window_ms, .skew_ms = own->skew_ms};
}

void host_run(void)
{
    while (faults_strike)
        live(&segments[this_host - hosts == 1 ? 0 : this_host - hosts]);
    for (;;)
        wait_ms(INT32_MAX);
}

/* Once the last pause, late request and lease are over, one doubt at most is in the way. */
void hosts_check_recovery(void)
{
    wait_ms(150000);
    sleet_store *store = open_store(2000);
    grant all = {.machines = MACHINES};
    int64_t give_up_ms = now_ms + WINDOW_MAX_MS + 3000;
    while (claim(store, &all) != 0) {
        if (now_ms > give_up_ms)
            fail_run("recovery: the machine IDs are still not free");
        wait_ms(200);
    }
    if (all.floor_ms > give_up_ms)
        fail_run("recovery: the floor is %" PRId64 " ms ahead", all.floor_ms - now_ms);
    raise_mark(add_grant(all), now_ms);
}
