/* Whether etcd has room for the marks, and for how long. */
#ifndef SLEET_ETCD_HEALTH_H
#define SLEET_ETCD_HEALTH_H

#include "client.h"

/* The holders are taken to have this window. */
int sleet_etcd_check(etcd_client *client, int era, int64_t window_ns, sleet_finding_visitor *visit,
                     void *context, sleet_error *error);

#endif
