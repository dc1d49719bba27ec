/* Short ways to drive the etcd store by hand, in datacenter 3 of era 0. */
#ifndef TEST_STORES_H
#define TEST_STORES_H

#include "cluster.h"
#include "registry/store.h"

extern const sleet_store_operations sleet_etcd_store_2;
#define etcd sleet_etcd_store_2

/* What the last call through these helpers left. */
extern sleet_error last_error;
extern sleet_node last_obstacle;

/* As a cmocka set-up: gives the test a registry of its own. */
int new_prefix(void **state);
extern char prefix[32];

sleet_store_settings settings_for(const char *address, int64_t window_ms);
sleet_store *open_at(const int *ports, int count, int64_t window_ms);

/* Straight to member 0, with a window that no test outlasts. */
sleet_store *open_direct(void);

/* The floor, or a negative code. */
int64_t claim(sleet_store *store, int64_t machine, int64_t machines);
int extend(sleet_store *store, int64_t mark_ms);
int reserve(sleet_store *store, int64_t machine, sleet_node_state state, int64_t mark_ms);

/* Releases, keeping the marks, and closes. */
void finish(sleet_store *store);

/* As a fresh store lists it; machine is -1 if it has no record. */
sleet_node node_at(int64_t machine);

/* The leases that etcd knows, of any registry. */
int lease_count(void);

/* Behind the module's back. The key follows the prefix; a NULL value deletes it. */
void overwrite(const char *key, const char *value);

#endif
