/* What only a cluster of etcd has. */
#ifndef TEST_ETCD_H
#define TEST_ETCD_H

#include "stores.h"

/* One member, with these flags up to a NULL. */
void cluster_start_with(const char *const *flags);

int cluster_leader(void);

/* Of all registries. */
int lease_count(void);

/* Posts to etcd's JSON API without the module's help. The reply lasts until the next call. */
const char *cluster_call(const char *path, const char *json);

/* Behind the module's back. The key follows the prefix; a NULL value deletes it. */
void overwrite(const char *key, const char *value);

#endif
