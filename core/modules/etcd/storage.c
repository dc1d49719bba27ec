/* registry/storage.h on etcd. A held record is a claim key on one of etcd's leases, whose ID is the
 * claim's nonce, and a mark key that lasts. So a swap also grants, renews or revokes that lease. */
#include <stdlib.h>

#include "base/common.h"
#include "base/nonce.h"
#include "health.h"
#include "keys.h"
#include "wire.h"

struct sleet_storage {
    etcd_client client;
    int64_t window_ns;
};

static void close_storage(sleet_storage *storage)
{
    sleet_etcd_close_client(&storage->client);
    free(storage);
}

static int open_storage(const sleet_store_settings *settings, sleet_storage **opened,
                        sleet_error *error)
{
    sleet_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    storage->window_ns = settings->window_ns;
    int status = sleet_etcd_open_client(settings, &storage->client, error);
    if (status == 0)
        *opened = storage;
    else
        close_storage(storage);
    return status;
}

static void abandon(sleet_storage *storage)
{
    sleet_http_abandon(&storage->client.http);
}

static void allow(sleet_storage *storage, sleet_time_limit limit)
{
    sleet_http_allow(&storage->client.http, limit);
}

/* ---- The keys that belong to no machine ID --------------------------------------------------- */

static int get_text(etcd_client *client, const char *name, etcd_entry *entry, sleet_error *error)
{
    char key[ETCD_KEY_SIZE];
    sleet_etcd_registry_key(client->prefix, name, key);
    int status = sleet_etcd_get(client, key, entry, error);
    if (status == 0 && entry->revision && !*entry->value)
        return sleet_fail(error, SLEET_EIO, "the etcd key %s is damaged", key);
    return status;
}

/* Moves `revision` from the one that the key must have to the one that it gets. */
static int swap_text(etcd_client *client, const char *name, const char *text, int64_t *revision,
                     sleet_error *error)
{
    char key[ETCD_KEY_SIZE];
    sleet_etcd_registry_key(client->prefix, name, key);
    etcd_transaction transaction = {0};
    sleet_etcd_if_revision(&transaction, key, *revision);
    sleet_etcd_put(&transaction, key, text, 0);
    return sleet_etcd_commit(client, &transaction, revision, error);
}

/* The cluster's ID tells a restored backup from its source. It does not suffice: it is a hash of
 * the members' addresses, and so equal in all that run on etcd's defaults. */
static int identify(sleet_storage *storage, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    etcd_client *client = &storage->client;
    etcd_entry entry;
    int status;
    while ((status = get_text(client, "identity", &entry, error)) == 0 && !entry.revision) {
        int64_t nonce;
        if (sleet_draw_nonce(&nonce, error) != 0)
            return SLEET_EIO;
        sleet_etcd_write_nonce(nonce, entry.value);
        if (swap_text(client, "identity", entry.value, &entry.revision, error) < 0)
            return SLEET_EIO;
    }
    if (status == 0)
        snprintf(identity, SLEET_IDENTITY_SIZE, "etcd %s %s %.100s", client->cluster_id,
                 client->prefix, entry.value);
    return status;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static etcd_span span_of(const etcd_client *client, const sleet_batch *batch)
{
    const sleet_node *first = &batch->records->node;
    return sleet_etcd_node_span(client->prefix, batch->era, first->datacenter, first->machine,
                                batch->records[batch->count - 1].node.machine - first->machine + 1);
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
    etcd_client *client = &storage->client;
    if (batch->header) {
        etcd_entry entry = {0};
        int status = get_text(client, "charter", &entry, error);
        memcpy(batch->header->layout_history, entry.value, strlen(entry.value) + 1);
        batch->header->version = entry.revision;
        return status;
    }
    etcd_span span = span_of(client, batch);
    int64_t revision = 0;
    int status =
        sleet_etcd_read_nodes(client, batch->era, &span, keep_record, batch, &revision, error);
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].version = revision;
    return status;
}

static int list(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error)
{
    etcd_span span = sleet_etcd_era_span(storage->client.prefix, batch->era);
    return sleet_etcd_read_nodes(&storage->client, batch->era, &span, visit, context, &(int64_t){0},
                                 error);
}

/* ---- Leases: each call is harmless when it takes effect twice -------------------------------- */

static int grant(sleet_storage *storage, int64_t lease, sleet_error *error)
{
    int64_t seconds = (storage->window_ns - 1) / SLEET_SECOND_NS + 1;
    json_t *request =
        json_pack("{s:o,s:o}", "ID", sleet_etcd_number(lease), "TTL", sleet_etcd_number(seconds));
    int status =
        sleet_etcd_call(&storage->client, "lease/grant", request, "already exists", NULL, error);
    return status == ETCD_EXPECTED_REFUSAL ? 0 : status;
}

/* etcd answers for a lease that has ended too. The transaction then finds its keys gone. */
static int renew(etcd_client *client, int64_t lease, sleet_error *error)
{
    json_t *request = json_pack("{s:o}", "ID", sleet_etcd_number(lease));
    return sleet_etcd_call(client, "lease/keepalive", request, NULL, NULL, error);
}

static int revoke_lease(etcd_client *client, int64_t lease, sleet_error *error)
{
    json_t *request = json_pack("{s:o}", "ID", sleet_etcd_number(lease));
    int status = sleet_etcd_call(client, "lease/revoke", request, "lease not found", NULL, error);
    return status == ETCD_EXPECTED_REFUSAL ? 0 : status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* A lease that ends deletes its keys, which leaves no revision. So those are checked one by one. */
static etcd_transaction if_unchanged(const etcd_client *client, const sleet_batch *batch)
{
    etcd_transaction transaction = {0};
    int64_t revision = INT64_MAX;
    for (const sleet_record *each = batch->records; each < batch->records + batch->count; each++) {
        char key[ETCD_KEY_SIZE];
        sleet_etcd_node_key(client->prefix, batch->era, each->node.datacenter, each->node.machine,
                            ETCD_CLAIM, key);
        if (each->node.state == SLEET_NODE_HELD)
            sleet_etcd_if_lease(&transaction, key, each->nonce);
        revision = sleet_min(revision, each->version);
    }
    etcd_span span = span_of(client, batch);
    sleet_etcd_if_unchanged(&transaction, &span, revision);
    return transaction;
}

static void put(const etcd_client *client, etcd_transaction *transaction, int era,
                const sleet_record *record, etcd_key_kind kind)
{
    const sleet_node *node = &record->node;
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_node_key(client->prefix, era, node->datacenter, node->machine, kind, key);
    if (kind == ETCD_BACKFILL)
        sleet_etcd_write_nonce(record->nonce, value);
    else
        sleet_etcd_write_value(node, kind, value);
    bool lasts = kind == ETCD_MARK || kind == ETCD_BACKFILL;
    sleet_etcd_put(transaction, key, value, lasts ? 0 : record->nonce);
}

static int commit(etcd_client *client, etcd_transaction *transaction, sleet_batch *after,
                  sleet_error *error)
{
    int64_t revision;
    int status = sleet_etcd_commit(client, transaction, &revision, error);
    for (size_t i = 0; status == 0 && i < after->count; i++)
        after->records[i].version = revision;
    return status;
}

static int write_claims(etcd_client *client, const sleet_batch *before, sleet_batch *after,
                        sleet_error *error)
{
    etcd_transaction transaction = if_unchanged(client, before);
    for (size_t i = 0; i < after->count; i++)
        put(client, &transaction, after->era, &after->records[i], ETCD_CLAIM);
    if (*after->records->node.share)
        put(client, &transaction, after->era, after->records, ETCD_SHARE);
    return commit(client, &transaction, after, error);
}

/* A release that changes no mark leaves no key behind. */
static int write_marks(etcd_client *client, const sleet_batch *before, sleet_batch *after,
                       sleet_error *error)
{
    etcd_transaction transaction = if_unchanged(client, before);
    for (size_t i = 0; i < after->count; i++) {
        const sleet_record *record = &after->records[i];
        if (record->nonce || record->node.mark_ms != before->records[i].node.mark_ms)
            put(client, &transaction, after->era, record, ETCD_MARK);
        if (record->nonce && record->node.state != SLEET_NODE_HELD)
            put(client, &transaction, after->era, record, ETCD_BACKFILL);
    }
    return commit(client, &transaction, after, error);
}

static int swap(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error)
{
    etcd_client *client = &storage->client;
    if (after->header) {
        after->header->version = before->header->version;
        return swap_text(client, "charter", after->header->layout_history, &after->header->version,
                         error);
    }
    const sleet_record *old = before->records;
    sleet_record *new = after->records;
    bool was_held = old->node.state == SLEET_NODE_HELD;
    if (new->node.state != SLEET_NODE_HELD) {
        int status = write_marks(client, before, after, error);
        return status == 0 && was_held ? revoke_lease(client, old->nonce, error) : status;
    }
    if (!was_held) /* a claim changes no mark */
        return grant(storage, new->nonce, error) ? SLEET_EIO
                                                 : write_claims(client, before, after, error);

    int status = renew(client, new->nonce, error);
    if (status == 0)
        status = write_marks(client, before, after, error);
    /* The name of another member of a shared claim, for sleet nodes to show, does not fit into one
     * transaction with the marks. If it is not written, the next swap tries again. */
    bool is_renamed = old->node.pid != new->node.pid || strcmp(old->node.host, new->node.host) != 0;
    if (status == 0 && is_renamed && write_claims(client, after, after, NULL) != 0)
        new->node.pid = 0;
    return status;
}

static int check(sleet_storage *storage, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    return sleet_etcd_check(&storage->client, era, storage->window_ns, visit, context, error);
}

__attribute__((visibility("default"))) const sleet_storage_operations sleet_etcd_store_4 = {
    .name = "etcd",
    .machines_max = 127, /* each has a condition, with one more for all, and etcd takes 128 */
    .open = open_storage,
    .close = close_storage,
    .abandon = abandon,
    .allow = allow,
    .get = get,
    .list = list,
    .swap = swap,
    .identify = identify,
    .check = check,
};
