/* Reading machine IDs: each is a claim key, a mark key, or both. */
#ifndef SLEET_ETCD_NODES_H
#define SLEET_ETCD_NODES_H

#include "keys.h"
#include "registry/storage.h"

/* Visits the records of a span. A held one's nonce is its lease. Each has as its version the
 * revision at which they were read, which `revision` gets too. */
int sleet_etcd_read_nodes(etcd_client *client, int era, const etcd_span *span,
                          sleet_record_visitor *visit, void *context, int64_t *revision,
                          sleet_error *error);

#endif
