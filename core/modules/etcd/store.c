/* store.h on etcd.
 *
 * Any request may take effect twice, late, or without our hearing of it (cluster.h). So every write
 * is a transaction on the revision that was last read, and a failed condition decides nothing: the
 * keys are read again, and tell whether it was a rival or a copy of our own request that got there
 * first. Each such loop ends at the call's deadline. */
#include "registry/store.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/error.h"
#include "lease.h"
#include "nodes.h"

/* A write of the marks has a condition for each claim key, and one more. etcd takes 128. */
enum { MACHINES_MAX = 127 };

struct sleet_store {
    etcd_client client;
    int64_t window_ns;

    int64_t lease; /* 0 for none. Without `holding`, it is still to be revoked */
    bool holding;
    sleet_claim claim;
    int64_t mark_revision; /* of the first machine ID's mark; every write of ours includes that */
    int64_t highest_ms;    /* that the claim found, or that we may have written since */

    sleet_store *next_abandoned;
};

/* A holder extends with 3/4 of the window left, so an outage of half the window leaves 1/4: time
 * for the attempt that the outage swallowed and for one to a member that is still dead. It reports
 * failure before the fence. Without a claim there is no fence to race. */
static void start_call(sleet_store *store)
{
    int64_t shortest_ns = (store->holding ? 1 : 3) * SLEET_SECOND_NS;
    int64_t window_ns = sleet_min(sleet_max(store->window_ns, shortest_ns), 60 * SLEET_SECOND_NS);
    sleet_etcd_allow(&store->client.cluster, store->holding ? window_ns / 2 : window_ns,
                     window_ns / 10);
}

static const char *prefix_of(const sleet_store *store)
{
    return store->client.cluster.address.prefix;
}

static void key_of(const sleet_store *store, const sleet_claim *claim, int64_t index,
                   etcd_key_kind kind, char key[ETCD_KEY_SIZE])
{
    sleet_etcd_node_key(prefix_of(store), claim->era, claim->first.datacenter,
                        claim->first.machine + index, kind, key);
}

static int drop_lease(sleet_store *store, sleet_error *error)
{
    int status = store->lease ? sleet_etcd_revoke(&store->client, store->lease, error) : 0;
    if (status == 0)
        store->lease = 0;
    return status;
}

static void close_store(sleet_store *store)
{
    /* Briefly: a lease that we fail to revoke ends by itself. */
    sleet_etcd_allow(&store->client.cluster, SLEET_SECOND_NS, SLEET_SECOND_NS / 4);
    drop_lease(store, NULL);
    sleet_etcd_close_client(&store->client);
    free(store);
}

static int open_store(const sleet_store_settings *settings, sleet_store **opened,
                      sleet_error *error)
{
    sleet_store *store = calloc(1, sizeof *store);
    if (!store)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    store->window_ns = settings->window_ns;
    int status = sleet_etcd_open_cluster(settings, &store->client.cluster, error);
    if (status != 0) {
        close_store(store);
        return status;
    }
    *opened = store;
    return 0;
}

/* libcurl's state may be half changed, and its clean-up would end the parent's TLS session. So the
 * store is only put where a leak checker finds it. */
static void abandon_store(sleet_store *store)
{
    static sleet_store *_Atomic abandoned;
    store->next_abandoned = atomic_exchange(&abandoned, store);
}

/* ---- The charter ----------------------------------------------------------------------------- */

static void keep_entry(const etcd_entry *entry, void *kept)
{
    *(etcd_entry *)kept = *entry;
}

static int fetch_charter(sleet_store *store, etcd_entry *charter, sleet_error *error)
{
    etcd_span span = {0};
    sleet_etcd_charter_key(prefix_of(store), span.first);
    *charter = (etcd_entry){0};
    int64_t revision;
    int status = sleet_etcd_scan(&store->client, &span, keep_entry, charter, &revision, error);
    if (status == 0 && charter->revision && !*charter->value)
        return sleet_fail(error, SLEET_EIO, "the etcd key %s is damaged", span.first);
    return status;
}

static int read_charter(sleet_store *store, char text[SLEET_CHARTER_SIZE], sleet_error *error)
{
    start_call(store);
    etcd_entry charter;
    int status = fetch_charter(store, &charter, error);
    if (status == 0)
        memcpy(text, charter.value, strlen(charter.value) + 1);
    return status;
}

static int swap_charter(sleet_store *store, const char *expected, const char *text,
                        sleet_error *error)
{
    start_call(store);
    char key[ETCD_KEY_SIZE];
    sleet_etcd_charter_key(prefix_of(store), key);
    for (bool sent = false;; sent = true) {
        etcd_entry charter;
        int status = fetch_charter(store, &charter, error);
        if (status != 0 || (sent && strcmp(charter.value, text) == 0))
            return status;
        if (strcmp(charter.value, expected) != 0)
            return sleet_fail(error, SLEET_EAGAIN, "the registry's charter has changed");

        etcd_transaction transaction = {0};
        sleet_etcd_if_revision(&transaction, key, charter.revision);
        sleet_etcd_put(&transaction, key, text, 0);
        status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
        if (status != SLEET_EAGAIN)
            return status;
    }
}

/* ---- Claims ---------------------------------------------------------------------------------- */

static int list_nodes(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                      sleet_error *error)
{
    start_call(store);
    return sleet_etcd_list_nodes(&store->client, era, visit, context, error);
}

static int refuse(const sleet_node *node, sleet_node *obstacle, sleet_error *error)
{
    *obstacle = *node;
    if (node->state == SLEET_NODE_DAMAGED)
        return sleet_fail(error, SLEET_EIO,
                          "etcd's record of datacenter %" PRId64 " machine %" PRId64
                          " is damaged, or from a newer version of sleet",
                          node->datacenter, node->machine);
    return sleet_fail(error, SLEET_EBUSY, "datacenter %" PRId64 " machine %" PRId64 " is %s",
                      node->datacenter, node->machine,
                      node->state == SLEET_NODE_HELD ? "held" : "reserved");
}

/* SLEET_EAGAIN if the keys need another look. */
static int write_claims(sleet_store *store, const sleet_claim *claim, const etcd_survey *survey,
                        sleet_error *error)
{
    int status =
        store->lease ? 0 : sleet_etcd_grant(&store->client, store->window_ns, &store->lease, error);
    if (status != 0)
        return status;

    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_write_value(&claim->first, ETCD_CLAIM, value);
    etcd_transaction transaction = {0};
    sleet_etcd_if_unchanged(&transaction, &survey->span, survey->revision);
    for (int64_t i = 0; i < claim->machines; i++) {
        key_of(store, claim, i, ETCD_CLAIM, key);
        sleet_etcd_put(&transaction, key, value, store->lease);
    }
    status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
    if (status != SLEET_ELEASE)
        return status;
    store->lease = 0;
    return SLEET_EAGAIN;
}

static int claim_nodes(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                       sleet_node *obstacle, sleet_error *error)
{
    if (claim->machines > MACHINES_MAX)
        return sleet_fail(error, SLEET_EINVAL,
                          "machines=%" PRId64 ": at most %d with etcd, which limits a transaction "
                          "to 128 operations",
                          claim->machines, MACHINES_MAX);
    start_call(store);
    /* A lease never serves two claims: a late request of the first would hang keys on it. */
    int status = drop_lease(store, error);
    if (status != 0)
        return status;

    etcd_survey survey;
    do {
        status = sleet_etcd_survey(&store->client, claim, store->lease, &survey, error);
        if (status != 0 || survey.ours == claim->machines)
            break;
        if (survey.obstacle.state != SLEET_NODE_FREE)
            return refuse(&survey.obstacle, obstacle, error);
        status = write_claims(store, claim, &survey, error);
    } while (status == SLEET_EAGAIN);
    if (status != 0)
        return status;

    store->holding = true;
    store->claim = *claim;
    store->mark_revision = survey.first_mark_revision;
    *mark_ms = store->highest_ms = survey.highest_mark_ms;
    return 0;
}

/* ---- Marks ----------------------------------------------------------------------------------- */

static int write_marks_once(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_write_value(&(sleet_node){.mark_ms = mark_ms}, ETCD_MARK, value);
    etcd_transaction transaction = {0};
    key_of(store, &store->claim, 0, ETCD_MARK, key);
    sleet_etcd_if_revision(&transaction, key, store->mark_revision);
    for (int64_t i = 0; i < store->claim.machines; i++) {
        key_of(store, &store->claim, i, ETCD_CLAIM, key);
        sleet_etcd_if_lease(&transaction, key, store->lease);
        key_of(store, &store->claim, i, ETCD_MARK, key);
        sleet_etcd_put(&transaction, key, value, 0);
    }
    return sleet_etcd_commit(&store->client, &transaction, &store->mark_revision, error);
}

static int write_marks(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    store->highest_ms = sleet_max(store->highest_ms, mark_ms);
    int status;
    while ((status = write_marks_once(store, mark_ms, error)) == SLEET_EAGAIN) {
        etcd_survey survey;
        status = sleet_etcd_survey(&store->client, &store->claim, store->lease, &survey, error);
        if (status != 0)
            return status;
        if (survey.ours != store->claim.machines || survey.highest_mark_ms > store->highest_ms)
            return sleet_fail(error, SLEET_ELEASE, "the claim's keys in etcd are gone or altered");
        store->mark_revision = survey.first_mark_revision;
    }
    return status;
}

static int extend_claim(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (!store->holding)
        return sleet_fail(error, SLEET_ELEASE, "there is no claim to extend");
    start_call(store);
    int status = sleet_etcd_renew(&store->client, store->lease, error);
    if (status == 0)
        status = write_marks(store, mark_ms, error);
    if (status == SLEET_ELEASE)
        store->holding = false;
    return status;
}

static void release_claim(sleet_store *store, int64_t mark_ms)
{
    if (!store->holding)
        return;
    start_call(store);
    if (mark_ms != SLEET_KEEP_MARK)
        write_marks(store, mark_ms, NULL);
    drop_lease(store, NULL);
    store->holding = false;
}

static int reserve_node(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                        sleet_error *error)
{
    start_call(store);
    sleet_claim place = {.era = era, .first = *node, .machines = 1};
    int status;
    do {
        etcd_survey survey;
        status = sleet_etcd_survey(&store->client, &place, 0, &survey, error);
        if (status != 0)
            return status;
        if (survey.obstacle.state == SLEET_NODE_HELD || survey.obstacle.state == SLEET_NODE_DAMAGED)
            return refuse(&survey.obstacle, obstacle, error);

        char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
        key_of(store, &place, 0, ETCD_MARK, key);
        place.first.mark_ms = sleet_max(node->mark_ms, survey.highest_mark_ms);
        sleet_etcd_write_value(&place.first, ETCD_MARK, value);
        etcd_transaction transaction = {0};
        sleet_etcd_if_unchanged(&transaction, &survey.span, survey.revision);
        sleet_etcd_put(&transaction, key, value, 0);
        status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
    } while (status == SLEET_EAGAIN);
    return status;
}

__attribute__((visibility("default"))) const sleet_store_operations sleet_etcd_store_2 = {
    .leased = true,
    .open = open_store,
    .close = close_store,
    .abandon = abandon_store,
    .read_charter = read_charter,
    .swap_charter = swap_charter,
    .list = list_nodes,
    .claim = claim_nodes,
    .extend = extend_claim,
    .release = release_claim,
    .reserve = reserve_node,
};
