/* registry/store.h on etcd: what the files of its operations share.
 *
 * Any request may take effect twice, late, or without our hearing of it. So every write is a
 * transaction on the revision that was last read, and a failed condition decides nothing: the keys
 * are read again, and tell whether it was a rival or a copy of our own request that got there
 * first. Each such loop ends at the call's deadline. */
#ifndef SLEET_ETCD_STORE_H
#define SLEET_ETCD_STORE_H

#include "modules/common/remote.h"
#include "nodes.h"
#include "registry/store.h"

struct sleet_store {
    etcd_client client;
    int64_t window_ns;

    int64_t lease; /* 0 for none. Without `holding`, it is still to be revoked */
    bool holding;
    sleet_claim claim;
    int64_t mark_revision; /* of the first machine ID's mark; every holder's write includes that */
    int64_t highest_ms; /* of the marks at that revision, and of those that we may have written */
    sleet_own_marks own_marks;
    int64_t clones_lease; /* that a clone has won from this store, or 0 */
    bool named;           /* the claim keys name this holder */

    sleet_store *next_abandoned;
};

/* Starts the time that one operation may take. */
void sleet_etcd_start_call(sleet_store *store);

/* claim.c */
int sleet_etcd_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                     sleet_node *obstacle, sleet_error *error);
int sleet_etcd_join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                    sleet_error *error);
int sleet_etcd_extend(sleet_store *store, int64_t mark_ms, sleet_error *error);
void sleet_etcd_release(sleet_store *store, int64_t mark_ms);
int sleet_etcd_drop_lease(sleet_store *store, sleet_error *error);

/* unclaimed.c */
int sleet_etcd_reserve(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                       sleet_error *error);
int sleet_etcd_backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                        sleet_node *obstacle, sleet_error *error);

/* health.c */
int sleet_etcd_check(sleet_store *store, int era, sleet_finding_visitor *visit, void *context,
                     sleet_error *error);

#endif
