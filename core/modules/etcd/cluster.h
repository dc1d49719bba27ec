/* Getting one answer out of several endpoints in bounded time.
 *
 * A plain timeout fails either way: a short one never hears a slow cluster, and a long one spends
 * the whole window on a dead member. So an attempt that stays silent is left running, another
 * starts beside it, and the first answer wins. Any request may therefore take effect twice, or
 * long after its call has returned. */
#ifndef SLEET_ETCD_CLUSTER_H
#define SLEET_ETCD_CLUSTER_H

#include "attempt.h"

typedef struct {
    etcd_address address;
    etcd_credentials credentials;
    CURLM *pool;
    unsigned current; /* the endpoint that is asked first */

    int64_t allowed_ns;
    int64_t deadline_ns;
    int64_t patience_ns;
} etcd_cluster;

/* `cluster` must be zeroed before, and closed afterwards even if this fails. */
int sleet_etcd_open_cluster(const sleet_store_settings *settings, etcd_cluster *cluster,
                            sleet_error *error);
void sleet_etcd_close_cluster(etcd_cluster *cluster);

/* The requests from now on get `allowed_ns` in all, and a silent attempt `patience_ns` alone. */
void sleet_etcd_allow(etcd_cluster *cluster, int64_t allowed_ns, int64_t patience_ns);

/* 0 if a member answered, be it with a refusal; otherwise SLEET_EIO. */
int sleet_etcd_ask(etcd_cluster *cluster, const etcd_request *request, etcd_reply *reply,
                   sleet_error *error);

#endif
