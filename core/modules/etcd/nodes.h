/* Reading machine IDs: each is a claim key, a mark key, or both. */
#ifndef SLEET_ETCD_NODES_H
#define SLEET_ETCD_NODES_H

#include "keys.h"

/* What a run of machine IDs looked like at one revision. */
typedef struct {
    etcd_span span;
    int64_t revision;
    int64_t first_mark_revision; /* 0 if the first machine ID has no mark */
    int64_t highest_mark_ms;
    int64_t ours;        /* how many are claimed under the lease given */
    sleet_node obstacle; /* the worst of the others: damaged, reserved, held; else FREE */
    int64_t obstacle_lease;
} etcd_survey;

/* A key of the claim's machine ID with this index. */
void sleet_etcd_key_of(const etcd_client *client, const sleet_claim *claim, int64_t index,
                       etcd_key_kind kind, char key[ETCD_KEY_SIZE]);

int sleet_etcd_list_nodes(etcd_client *client, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error);

int sleet_etcd_survey(etcd_client *client, const sleet_claim *claim, int64_t lease,
                      etcd_survey *survey, sleet_error *error);

#endif
