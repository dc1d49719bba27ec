/* Opening the Kubernetes store, and the Lease that holds its layout history. */
#include "store.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/error.h"
#include "modules/common/remote.h"

void sleet_kube_start_call(sleet_store *store)
{
    sleet_call_time time = sleet_time_for_call(store->window_ns, store->holding);
    sleet_http_allow(&store->api.http, time.allowed_ns, time.patience_ns);
}

static void close_store(sleet_store *store)
{
    /* Briefly: a Lease that we fail to free runs out by itself. */
    sleet_http_allow(&store->api.http, SLEET_SECOND_NS, SLEET_SECOND_NS / 4);
    sleet_kube_end_claim(store);
    sleet_kube_close_api(&store->api);
    free(store);
}

static int open_store(const sleet_store_settings *settings, sleet_store **opened,
                      sleet_error *error)
{
    sleet_store *store = calloc(1, sizeof *store);
    int status = store ? sleet_kube_open_api(settings, &store->api, error)
                       : sleet_fail(error, SLEET_EIO, "out of memory");
    if (status == 0) {
        store->window_ns = settings->window_ns;
        *opened = store;
    } else if (store) {
        close_store(store);
    }
    return status;
}

/* Its memory may be half changed, and is only put where a leak checker finds it. */
static void abandon_store(sleet_store *store)
{
    sleet_http_abandon(&store->api.http);
    static sleet_store *_Atomic abandoned;
    store->next_abandoned = atomic_exchange(&abandoned, store);
}

/* Whatever the result, the caller releases `lease->object`. */
static int fetch_layout_history(sleet_store *store, kube_lease *lease, sleet_error *error)
{
    sleet_kube_start_call(store);
    *lease = (kube_lease){0};
    sleet_kube_layout_history_name(store->api.name, lease->name);
    return sleet_kube_fetch(&store->api, lease, error);
}

static int parse_layout_history(const kube_lease *lease, char text[SLEET_LAYOUT_HISTORY_SIZE],
                                sleet_error *error)
{
    *text = '\0';
    if (!lease->object ||
        sleet_kube_parse_layout_history(sleet_kube_record_text(lease->object), text))
        return 0;
    return sleet_fail(error, SLEET_EIO, "the Lease %s is damaged, or from a newer version of sleet",
                      lease->name);
}

static int put_layout_history(sleet_store *store, kube_lease *lease, const char *text,
                              sleet_error *error)
{
    char record[KUBE_RECORD_SIZE];
    sleet_kube_write_layout_history(text, record);
    return sleet_kube_put(&store->api, lease, record, json_object(), error);
}

static int read_layout_history(sleet_store *store, char text[SLEET_LAYOUT_HISTORY_SIZE],
                               sleet_error *error)
{
    kube_lease lease;
    int status = fetch_layout_history(store, &lease, error);
    if (status == 0)
        status = parse_layout_history(&lease, text, error);
    json_decref(lease.object);
    return status;
}

static int replace_layout_history(sleet_store *store, kube_lease *lease, const char *expected,
                                  const char *text, sleet_error *error)
{
    for (bool sent = false;; sent = true) {
        char found[SLEET_LAYOUT_HISTORY_SIZE];
        int status = parse_layout_history(lease, found, error);
        if (status != 0 || (sent && strcmp(found, text) == 0))
            return status;
        if (strcmp(found, expected) != 0)
            return sleet_fail(error, SLEET_EAGAIN, "the registry's layout history has changed");
        status = put_layout_history(store, lease, text, error);
        if (status != SLEET_EAGAIN)
            return status;
    }
}

static int swap_layout_history(sleet_store *store, const char *expected, const char *text,
                               sleet_error *error)
{
    kube_lease lease;
    int status = fetch_layout_history(store, &lease, error);
    if (status == 0)
        status = replace_layout_history(store, &lease, expected, text, error);
    json_decref(lease.object);
    return status;
}

static int identify(sleet_store *store, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    kube_lease lease;
    int status = fetch_layout_history(store, &lease, error);
    while ((status == 0 || status == SLEET_EAGAIN) && !lease.object)
        status = put_layout_history(store, &lease, "", error);
    snprintf(identity, SLEET_IDENTITY_SIZE, "kubernetes %s",
             sleet_kube_metadata(lease.object, "uid"));
    json_decref(lease.object);
    return status == SLEET_EAGAIN ? 0 : status;
}

static int list_nodes(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                      sleet_error *error)
{
    sleet_kube_start_call(store);
    return sleet_kube_list_nodes(&store->api, era, visit, context, error);
}

__attribute__((visibility("default"))) const sleet_store_operations sleet_kubernetes_store_3 = {
    .leased = true,
    .open = open_store,
    .close = close_store,
    .abandon = abandon_store,
    .read_layout_history = read_layout_history,
    .swap_layout_history = swap_layout_history,
    .list = list_nodes,
    .claim = sleet_kube_claim,
    .join = sleet_kube_join,
    .extend = sleet_kube_extend,
    .release = sleet_kube_release,
    .reserve = sleet_kube_reserve,
    .backfill = sleet_kube_backfill,
    .identify = identify,
    .check = sleet_kube_check,
};
