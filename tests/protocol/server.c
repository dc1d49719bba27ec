/* A storage whose network loses requests and replies, and delivers swaps late. By the seed, its
 * server has no transactions, fails over to an older state, or also comes back empty. */
#include <stdlib.h>

#include "world.h"

enum { PAST_MAX = 12, LATE_MAX = 16 };

typedef struct {
    sleet_header header;
    sleet_record records[MACHINES];
} contents;

/* Those parts of it that have a version of -1 are not in the swap. */
typedef struct {
    contents before, after;
    int64_t due_ms;
} swap_request;

struct sleet_storage {
    int64_t deadline_ms, patience_ms;
};

static contents stored, past[PAST_MAX]; /* the latest first */
static int64_t past_count;
static int64_t incarnation = 1, network_odds;
static swap_request late[LATE_MAX];
int64_t clock_was_wrong_ms;

static int64_t server_ms(void)
{
    return now_ms + (now_ms < clock_was_wrong_ms ? 3600000 : 0);
}

static int apply(const swap_request *request)
{
    const contents *before = &request->before, *after = &request->after;
    bool holds = before->header.version == -1 || before->header.version == stored.header.version;
    holds &=
        !simulated_storage.forgets || strtoll(after->header.incarnation, NULL, 10) == incarnation;
    for (int i = 0; i < MACHINES; i++)
        holds &= before->records[i].version == -1 ||
                 before->records[i].version == stored.records[i].version;
    if (!holds)
        return SLEET_CONFLICT;

    memmove(past + 1, past, sizeof past - sizeof *past);
    *past = stored;
    past_count = sleet_min(past_count + 1, PAST_MAX);
    if (after->header.version != before->header.version) {
        /* The manual's limit: the first write of a longer lease is not among those that are lost.
         */
        if (after->header.longest_lease_ms >
            (stored.header.version ? stored.header.longest_lease_ms : 10000))
            past_count = 0;
        stored.header = after->header;
    }
    for (int i = 0; i < MACHINES; i++)
        if (before->records[i].version != -1)
            stored.records[i] = after->records[i];
    return 0;
}

static void deliver_late(int64_t until_ms)
{
    for (swap_request *request = late; request < late + LATE_MAX; request++) {
        if (request->due_ms && request->due_ms <= until_ms) {
            apply(request);
            request->due_ms = 0;
        }
    }
}

void server_strike(void)
{
    if (!simulated_storage.forgets)
        return;
    if (simulated_storage.forgets == SLEET_FORGETS_EVERYTHING && chance_one_in(2)) {
        stored = (contents){0};
    } else {
        int64_t lost = chance_between(0, past_count);
        stored = lost ? past[lost - 1] : stored;
        incarnation++;
        if (chance_one_in(20))
            clock_was_wrong_ms = now_ms + 900;
    }
    past_count = 0;
    deliver_late(chance_one_in(2) ? INT64_MAX : now_ms); /* the worst moment for them */
}

static bool is_unlucky(void)
{
    return faults_strike && chance_one_in(network_odds);
}

/* One way across the network, during which the host may be paused. False if nothing arrives. */
static bool travel(const sleet_storage *storage)
{
    int64_t pause_ms = is_unlucky() && chance_one_in(4) ? chance_spread(100, 40000) : 0;
    this_host->paused_ms += chance_one_in(2) ? pause_ms : 0;
    bool is_lost = is_unlucky() || now_ms < this_host->cut_off_until_ms;
    wait_ms(pause_ms + (is_lost ? storage->patience_ms : chance_spread(1, 60)));
    deliver_late(now_ms);
    return !is_lost;
}

static int check_time(const sleet_storage *storage, sleet_error *error)
{
    bool is_up = now_ms - this_host->paused_ms >= storage->deadline_ms;
    return is_up ? sleet_fail(error, SLEET_EIO, "no answer") : 0;
}

static int list(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error)
{
    contents seen;
    do {
        while (check_time(storage, error) == 0 && !travel(storage))
            continue;
        if (check_time(storage, error) != 0)
            return SLEET_EIO;
        seen = stored;
        batch->now_ms = server_ms();
        snprintf(batch->incarnation, sizeof batch->incarnation, "%" PRId64, incarnation);
        batch->empty_is_new = incarnation == 1;
    } while (!travel(storage));

    if (batch->header)
        *batch->header = seen.header;
    for (int i = 0; i < MACHINES; i++)
        if (seen.records[i].version)
            visit(&seen.records[i], context);
    return 0;
}

static void keep_record(const sleet_record *record, void *context)
{
    const sleet_batch *batch = context;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->records[i].node.machine == record->node.machine)
            batch->records[i] = *record;
}

static int get(sleet_storage *storage, sleet_batch *batch, sleet_error *error)
{
    return list(storage, batch, keep_record, batch, error);
}

static contents contents_of(const sleet_batch *batch)
{
    if (simulated_storage.swaps_singly && batch->count + (batch->header != NULL) > 1)
        fail_run("a swap has more than the server takes");
    contents all = {.header = batch->header ? *batch->header : (sleet_header){.version = -1}};
    for (int i = 0; i < MACHINES; i++)
        all.records[i].version = -1;
    for (size_t i = 0; i < batch->count; i++)
        all.records[batch->records[i].node.machine] = batch->records[i];
    return all;
}

static int swap(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error)
{
    if (check_time(storage, error) != 0)
        return SLEET_EIO;
    swap_request request = {contents_of(before), contents_of(after), 0};
    int refused = SLEET_CONFLICT;
    while (!travel(storage)) {
        request.due_ms = now_ms + chance_spread(1, 60000);
        late[chance_between(0, LATE_MAX - 1)] = request;
        refused = SLEET_CONFLICT_OR_DONE;
        if (simulated_storage.forgets || check_time(storage, error) != 0) /* no second copy */
            return chance_one_in(2) ? refused : SLEET_EIO;
    }
    int status = apply(&request);
    after->now_ms = server_ms();
    if (!travel(storage))
        return chance_one_in(2) ? SLEET_CONFLICT_OR_DONE : SLEET_EIO;
    for (size_t i = 0; status == 0 && i < after->count; i++)
        this_host->lease_ends_ms[after->records[i].node.machine] = after->records[i].until_ms;
    return status == 0 ? 0 : refused;
}

static void allow(sleet_storage *storage, sleet_time_limit limit)
{
    *storage = (sleet_storage){now_ms - this_host->paused_ms + limit.allowed_ns / SLEET_MS_NS,
                               limit.patience_ns / SLEET_MS_NS};
}

static int open_storage(const sleet_store_settings *settings, sleet_storage **storage,
                        sleet_error *error)
{
    (void)settings, (void)error;
    return (*storage = calloc(1, sizeof **storage)) ? 0 : SLEET_EIO;
}

static void close_storage(sleet_storage *storage)
{
    free(storage);
}

sleet_storage_operations simulated_storage = {
    .name = "the server",
    .open = open_storage,
    .close = close_storage,
    .abandon = close_storage,
    .allow = allow,
    .get = get,
    .list = list,
    .swap = swap,
};

void server_start(void)
{
    simulated_storage.forgets = (sleet_forgetting)chance_between(0, SLEET_FORGETS_EVERYTHING);
    simulated_storage.swaps_singly = !simulated_storage.forgets && chance_one_in(2);
    network_odds = chance_spread(5, 200);
}
