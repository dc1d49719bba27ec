/* Holding machine IDs. There is no transaction across Leases, and none is needed: a claim's floor
 * is the highest mark that it took over, and a mark is confirmed once every Lease has it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/error.h"
#include "store.h"

/* An extension writes them one after another, in half a window. */
enum { MACHINES_MAX = 127 };

/* Two hosts' readings of the server's clock may be two seconds apart. */
enum { LEASE_SECONDS_MIN = 3 };

static bool is_ours(const sleet_store *store, const kube_node *node)
{
    return node->record.node.state == SLEET_NODE_HELD && node->record.nonce == store->nonce;
}

/* A clone of a private claim's process has its nonce too, and shows only by the mark. */
static bool is_clones(const sleet_store *store, const kube_node *node)
{
    return store->holding && !store->claim.nonce && is_ours(store, node) &&
           !sleet_own_marks_include(&node->own_marks, node->record.node.mark_ms);
}

static void forget(sleet_store *store)
{
    for (int64_t i = 0; store->nodes && i < store->claim.machines; i++)
        json_decref(store->nodes[i].lease.object);
    free(store->nodes);
    store->nodes = NULL;
    store->holding = false;
}

static int free_node(sleet_store *store, kube_node *node, int64_t mark_ms, sleet_error *error)
{
    /* A write that went unheard may have made it ours. */
    int status = is_ours(store, node) ? 0 : sleet_kube_fetch_node(&store->api, node, error);
    while ((status == 0 || status == SLEET_EAGAIN) && is_ours(store, node) &&
           !is_clones(store, node)) {
        bool keep = mark_ms == SLEET_KEEP_MARK;
        kube_record freed = {.node.mark_ms = keep ? node->record.node.mark_ms : mark_ms};
        status = sleet_kube_put_node(&store->api, node, freed, 0, error);
    }
    return status == SLEET_EAGAIN ? 0 : status;
}

/* Frees the Leases that bear our nonce. A shared claim that was made is the segment's, and stays.
 */
static int let_go(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (store->holding && store->claim.nonce)
        forget(store);
    int status = 0;
    for (int64_t i = 0; store->nodes && i < store->claim.machines && status == 0; i++)
        status = free_node(store, &store->nodes[i], mark_ms, error);
    store->holding = false;
    if (status == 0)
        forget(store);
    return status;
}

void sleet_kube_end_claim(sleet_store *store)
{
    let_go(store, SLEET_KEEP_MARK, NULL);
    forget(store);
}

static int look(sleet_store *store, const sleet_claim *claim, sleet_error *error)
{
    if (claim->machines > MACHINES_MAX)
        return sleet_fail(error, SLEET_EINVAL,
                          "machines=%" PRId64 ": at most %d with Kubernetes, where each takes a "
                          "request of its own",
                          claim->machines, MACHINES_MAX);
    sleet_kube_start_call(store);
    int status = let_go(store, SLEET_KEEP_MARK, error);
    if (status != 0)
        return status;
    store->claim = *claim;
    store->nonce = claim->nonce;
    store->nodes = calloc((size_t)claim->machines, sizeof *store->nodes);
    if (!store->nodes)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    if (!claim->nonce)
        status = sleet_draw_nonce(&store->nonce, error);
    for (int64_t i = 0; i < claim->machines && status == 0; i++)
        status = sleet_kube_find_node(&store->api, claim->era, claim->first.datacenter,
                                      claim->first.machine + i, &store->nodes[i], error);
    if (status != 0)
        forget(store);
    return status;
}

static void start_holding(sleet_store *store, int64_t *mark_ms)
{
    store->holding = true;
    *mark_ms = 0;
    for (kube_node *node = store->nodes; node < store->nodes + store->claim.machines; node++) {
        node->own_marks = (sleet_own_marks){.confirmed_ms = node->record.node.mark_ms};
        *mark_ms = sleet_max(*mark_ms, node->record.node.mark_ms);
    }
}

/* Makes or renews our hold on it. The mark is never below the one that the write replaces. */
static int write_hold(sleet_store *store, kube_node *node, int64_t mark_ms, sleet_error *error)
{
    kube_record held = {store->claim.first, .nonce = store->nonce};
    held.node.state = SLEET_NODE_HELD;
    held.node.mark_ms = sleet_max(mark_ms, node->record.node.mark_ms);
    int64_t seconds = sleet_max((store->window_ns - 1) / SLEET_SECOND_NS + 1, LEASE_SECONDS_MIN);
    uint64_t unheard = store->api.http.unheard;
    int status = sleet_kube_put_node(&store->api, node, held, seconds, error);
    sleet_own_marks_note(&node->own_marks, held.node.mark_ms, status == 0,
                         status == SLEET_EIO || store->api.http.unheard != unheard);
    return status;
}

static int require_free(const sleet_store *store, const kube_node *node, sleet_node *obstacle,
                        sleet_error *error)
{
    sleet_node found = sleet_kube_standing(&store->api, &node->record);
    if (found.state == SLEET_NODE_HELD && node->record.nonce == store->clones_nonce) {
        *obstacle = found;
        obstacle->state = SLEET_NODE_FREE;
        return sleet_fail_rival(error, SLEET_EBUSY, obstacle);
    }
    return found.state == SLEET_NODE_FREE
               ? 0
               : sleet_refuse_node("Kubernetes", &found, obstacle, error);
}

static int take(sleet_store *store, kube_node *node, sleet_node *obstacle, sleet_error *error)
{
    int status;
    do {
        status = require_free(store, node, obstacle, error);
        if (status == 0)
            status = write_hold(store, node, 0, error);
    } while (status == SLEET_EAGAIN && !is_ours(store, node));
    return status == SLEET_EAGAIN ? 0 : status;
}

int sleet_kube_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                     sleet_node *obstacle, sleet_error *error)
{
    int status = look(store, claim, error);
    if (status != 0)
        return status;
    for (int64_t i = 0; i < claim->machines && status == 0; i++)
        status = require_free(store, &store->nodes[i], obstacle, error);
    if (status != 0) {
        forget(store);
        return status;
    }

    /* In rising order, so that of two claims that overlap, one gets through. */
    for (int64_t i = 0; i < claim->machines && status == 0; i++)
        status = take(store, &store->nodes[i], obstacle, error);
    if (status == 0)
        start_holding(store, mark_ms);
    else
        let_go(store, SLEET_KEEP_MARK, NULL);
    return status;
}

/* Whoever else writes a Lease replaces its nonce, so this holds even after the Lease's time. */
int sleet_kube_join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                    sleet_error *error)
{
    int status = look(store, claim, error);
    if (status != 0)
        return status;
    for (int64_t i = 0; i < claim->machines; i++) {
        if (!is_ours(store, &store->nodes[i])) {
            forget(store);
            return sleet_fail(error, SLEET_ELEASE, "the shared claim's Lease has passed on");
        }
    }
    start_holding(store, mark_ms);
    return 0;
}

static int extend_node(sleet_store *store, kube_node *node, int64_t mark_ms, sleet_error *error)
{
    int status;
    do {
        if (is_clones(store, node)) {
            store->clones_nonce = store->nonce;
            return sleet_fail_rival(error, SLEET_ELEASE, &node->record.node);
        }
        if (!is_ours(store, node))
            return sleet_fail(error, SLEET_ELEASE, "the Lease %s is gone, altered or another's",
                              node->lease.name);
        status = write_hold(store, node, mark_ms, error);
    } while (status == SLEET_EAGAIN);
    return status;
}

int sleet_kube_extend(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (!store->holding)
        return sleet_fail(error, SLEET_ELEASE, "there is no claim to extend");
    sleet_kube_start_call(store);
    int status = 0;
    for (int64_t i = 0; i < store->claim.machines && status == 0; i++)
        status = extend_node(store, &store->nodes[i], mark_ms, error);
    if (status == SLEET_ELEASE)
        let_go(store, SLEET_KEEP_MARK, NULL);
    return status;
}

void sleet_kube_release(sleet_store *store, int64_t mark_ms)
{
    if (!store->holding)
        return;
    sleet_kube_start_call(store);
    let_go(store, mark_ms, NULL);
}
