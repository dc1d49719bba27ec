/* What tests of whole generators need beside the holders. */
#ifndef TEST_HOSTS_H
#define TEST_HOSTS_H

#include "cluster.h"
#include "holders.h"
#include "proxy.h"

/* The address of a registry, straight to all members. */
const char *direct(const char *prefix);

/* One host's ways to the members. */
typedef struct {
    test_proxy *proxies[CLUSTER_MEMBERS_MAX];
    int ports[CLUSTER_MEMBERS_MAX];
} network;

network open_network(void);
void set_network(const network *ways, proxy_fault fault);
void close_network(const network *ways);

/* Of an ID in the default layout. A node is its datacenter and machine together. */
int64_t node_of(int64_t id);
int64_t ms_of(int64_t id);

int64_t wall_ms(void);

#endif
