/* registry/store.h on Kubernetes: what the files of its operations share.
 *
 * A machine ID's holder and mark are in one object, and each write holds only if that is still as
 * the writer last saw it. So a write that comes late or twice changes nothing. A conflict decides
 * nothing either: the Lease is read again, and its nonce tells a rival's write from our own. Each
 * such loop ends at the call's deadline. */
#ifndef SLEET_KUBE_STORE_H
#define SLEET_KUBE_STORE_H

#include "nodes.h"

struct sleet_store {
    kube_api api;
    int64_t window_ns;

    kube_node *nodes; /* the claim's, or NULL. Without `holding`, they are still to be let go */
    bool holding;
    sleet_claim claim;
    int64_t nonce;        /* the claim's if it is shared, else our own */
    int64_t clones_nonce; /* that a clone has won from this store, or 0 */

    sleet_store *next_abandoned;
};

/* Starts the time that one operation may take. */
void sleet_kube_start_call(sleet_store *store);

/* claim.c */
int sleet_kube_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                     sleet_node *obstacle, sleet_error *error);
int sleet_kube_join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                    sleet_error *error);
int sleet_kube_extend(sleet_store *store, int64_t mark_ms, sleet_error *error);
void sleet_kube_release(sleet_store *store, int64_t mark_ms);
void sleet_kube_end_claim(sleet_store *store);

/* unclaimed.c */
int sleet_kube_reserve(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                       sleet_error *error);
int sleet_kube_backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                        sleet_node *obstacle, sleet_error *error);

/* health.c */
int sleet_kube_check(sleet_store *store, int era, sleet_finding_visitor *visit, void *context,
                     sleet_error *error);

#endif
