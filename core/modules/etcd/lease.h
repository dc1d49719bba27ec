/* etcd's leases. Each call is harmless when it takes effect twice. */
#ifndef SLEET_ETCD_LEASE_H
#define SLEET_ETCD_LEASE_H

#include "client.h"

/* With an ID of the caller's choosing, a repeated request grants no second lease, and one whose
 * grant went unheard can be revoked. */
int sleet_etcd_grant(etcd_client *client, int64_t window_ns, int64_t lease, sleet_error *error);

/* SLEET_ELEASE if the lease has ended. */
int sleet_etcd_renew(etcd_client *client, int64_t lease, sleet_error *error);

/* Ends the lease, if it still runs, and so deletes its keys. */
int sleet_etcd_revoke(etcd_client *client, int64_t lease, sleet_error *error);

#endif
