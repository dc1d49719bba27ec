/* Changing a machine ID that nobody holds: reservations and back-fills. */
#include "base/common.h"
#include "modules/common/remote.h"
#include "store.h"

/* Makes it `wanted`, or with `keep_state` only raises a mark that is below `below_ms`. A rival
 * may write the very same record, so only a nonce tells that a write whose reply was lost was ours.
 */
static int change(sleet_store *store, int era, const sleet_node *wanted, bool keep_state,
                  int64_t below_ms, sleet_node *obstacle, sleet_error *error)
{
    sleet_kube_start_call(store);
    kube_record record;
    int status = sleet_draw_nonce(&record.nonce, error);
    if (status != 0)
        return status;
    kube_node node;
    status =
        sleet_kube_find_node(&store->api, era, wanted->datacenter, wanted->machine, &node, error);
    while ((status == 0 || status == SLEET_EAGAIN) && node.record.nonce != record.nonce) {
        sleet_node found = sleet_kube_standing(&store->api, &node.record);
        if (found.state == SLEET_NODE_HELD || found.state == SLEET_NODE_DAMAGED ||
            (keep_state && found.mark_ms >= below_ms)) {
            status = sleet_refuse_node("Kubernetes", &found, obstacle, error);
            break;
        }
        record.node = keep_state ? found : *wanted;
        record.node.mark_ms = sleet_max(wanted->mark_ms, found.mark_ms);
        status = sleet_kube_put_node(&store->api, &node, record, 0, error);
    }
    json_decref(node.lease.object);
    return status == SLEET_EAGAIN ? 0 : status;
}

int sleet_kube_reserve(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                       sleet_error *error)
{
    return change(store, era, node, false, 0, obstacle, error);
}

int sleet_kube_backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                        sleet_node *obstacle, sleet_error *error)
{
    return change(store, era, node, true, below_ms, obstacle, error);
}
