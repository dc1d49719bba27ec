/* A machine ID as a Lease. The record is all that sleet reads; the spec is for people. */
#ifndef SLEET_KUBE_NODES_H
#define SLEET_KUBE_NODES_H

#include "lease.h"
#include "modules/common/remote.h"

typedef struct {
    kube_lease lease;
    kube_record record;        /* of the Lease as last seen; FREE if there was none, or DAMAGED */
    sleet_own_marks own_marks; /* while it is claimed */
} kube_node;

/* Fetches it for the first time. Whatever the result, the caller releases `node->lease.object`. */
int sleet_kube_find_node(kube_api *api, int era, int64_t datacenter, int64_t machine,
                         kube_node *node, sleet_error *error);
int sleet_kube_fetch_node(kube_api *api, kube_node *node, sleet_error *error);

/* As sleet_kube_put. A record that is HELD gets `seconds` from now. */
int sleet_kube_put_node(kube_api *api, kube_node *node, kube_record record, int64_t seconds,
                        sleet_error *error);

/* What the record means now. The API server expires no Lease: one whose time is up counts as free,
 * though its holder may go on with it until another writes. */
sleet_node sleet_kube_standing(const kube_api *api, const kube_record *record);

int sleet_kube_list_nodes(kube_api *api, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error);

#endif
