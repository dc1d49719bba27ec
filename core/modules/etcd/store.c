/* Opening the etcd store, and the keys that belong to no machine ID. */
#include "store.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/error.h"
#include "modules/common/remote.h"

void sleet_etcd_start_call(sleet_store *store)
{
    sleet_call_time time = sleet_time_for_call(store->window_ns, store->holding);
    sleet_http_allow(&store->client.http, time.allowed_ns, time.patience_ns);
}

static void close_store(sleet_store *store)
{
    /* Briefly: a lease that we fail to revoke ends by itself. */
    sleet_http_allow(&store->client.http, SLEET_SECOND_NS, SLEET_SECOND_NS / 4);
    sleet_etcd_drop_lease(store, NULL);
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
    int status = sleet_etcd_open_client(settings, &store->client, error);
    if (status != 0) {
        close_store(store);
        return status;
    }
    *opened = store;
    return 0;
}

/* Its memory may be half changed, and is only put where a leak checker finds it. */
static void abandon_store(sleet_store *store)
{
    sleet_http_abandon(&store->client.http);
    static sleet_store *_Atomic abandoned;
    store->next_abandoned = atomic_exchange(&abandoned, store);
}

static int fetch_text(sleet_store *store, const char *key, etcd_entry *entry, sleet_error *error)
{
    int status = sleet_etcd_get(&store->client, key, entry, error);
    if (status == 0 && entry->revision && !*entry->value)
        return sleet_fail(error, SLEET_EIO, "the etcd key %s is damaged", key);
    return status;
}

/* SLEET_EAGAIN if the key has changed since it was fetched. */
static int replace_text(sleet_store *store, const char *key, const etcd_entry *fetched,
                        const char *text, sleet_error *error)
{
    etcd_transaction transaction = {0};
    sleet_etcd_if_revision(&transaction, key, fetched->revision);
    sleet_etcd_put(&transaction, key, text, 0);
    return sleet_etcd_commit(&store->client, &transaction, NULL, error);
}

static int read_layout_history(sleet_store *store, char text[SLEET_LAYOUT_HISTORY_SIZE],
                               sleet_error *error)
{
    sleet_etcd_start_call(store);
    char key[ETCD_KEY_SIZE];
    sleet_etcd_registry_key(store->client.prefix, "charter", key);
    etcd_entry history;
    int status = fetch_text(store, key, &history, error);
    if (status == 0)
        memcpy(text, history.value, strlen(history.value) + 1);
    return status;
}

static int swap_layout_history(sleet_store *store, const char *expected, const char *text,
                               sleet_error *error)
{
    sleet_etcd_start_call(store);
    char key[ETCD_KEY_SIZE];
    sleet_etcd_registry_key(store->client.prefix, "charter", key);
    for (bool sent = false;; sent = true) {
        etcd_entry history;
        int status = fetch_text(store, key, &history, error);
        if (status != 0 || (sent && strcmp(history.value, text) == 0))
            return status;
        if (strcmp(history.value, expected) != 0)
            return sleet_fail(error, SLEET_EAGAIN, "the registry's layout history has changed");
        status = replace_text(store, key, &history, text, error);
        if (status != SLEET_EAGAIN)
            return status;
    }
}

/* The cluster's ID tells a restored backup from its source. It does not suffice: it is a hash of
 * the members' addresses, and so equal in all that run on etcd's defaults. */
static int identify(sleet_store *store, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    sleet_etcd_start_call(store);
    const char *prefix = store->client.prefix;
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_registry_key(prefix, "identity", key);
    etcd_entry entry;
    int status;
    while ((status = fetch_text(store, key, &entry, error)) == 0 && !entry.revision) {
        int64_t nonce;
        status = sleet_draw_nonce(&nonce, error);
        if (status != 0)
            return status;
        sleet_etcd_write_nonce(nonce, value);
        status = replace_text(store, key, &entry, value, error);
        if (status != 0 && status != SLEET_EAGAIN)
            return status;
    }
    if (status == 0)
        snprintf(identity, SLEET_IDENTITY_SIZE, "etcd %s %s %.100s", store->client.cluster_id,
                 prefix, entry.value);
    return status;
}

static int list_nodes(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                      sleet_error *error)
{
    sleet_etcd_start_call(store);
    return sleet_etcd_list_nodes(&store->client, era, visit, context, error);
}

__attribute__((visibility("default"))) const sleet_store_operations sleet_etcd_store_3 = {
    .leased = true,
    .open = open_store,
    .close = close_store,
    .abandon = abandon_store,
    .read_layout_history = read_layout_history,
    .swap_layout_history = swap_layout_history,
    .list = list_nodes,
    .claim = sleet_etcd_claim,
    .join = sleet_etcd_join,
    .extend = sleet_etcd_extend,
    .release = sleet_etcd_release,
    .reserve = sleet_etcd_reserve,
    .backfill = sleet_etcd_backfill,
    .identify = identify,
    .check = sleet_etcd_check,
};
