/* A real etcd for a test program, by way of etcd.sh. */
#ifndef TEST_CLUSTER_H
#define TEST_CLUSTER_H

#include "support/support.h"

enum { CLUSTER_MEMBERS_MAX = 3 };

extern int cluster_ports[CLUSTER_MEMBERS_MAX];

void cluster_start(int members);

/* Has the shape of a cmocka group's teardown. */
int cluster_stop(void **state);

int cluster_leader(void);
void cluster_kill(int member);
void cluster_revive(int member);

/* Posts to etcd's JSON API without the module's help. The reply lasts until the next call. */
const char *cluster_call(const char *path, const char *json);

/* "etcd://127.0.0.1:PORT,.../PREFIX". It lasts until the next call. */
const char *cluster_address(const int *ports, int count, const char *prefix);

int64_t test_monotonic_ms(void);

/* Polls until the condition holds. The limit is only there to end a test that has failed. */
#define assert_eventually(condition)                                                       \
    for (int64_t give_up_ms = test_monotonic_ms() + 60000; !(condition); test_sleep_ms(5)) \
        if (test_monotonic_ms() > give_up_ms)                                              \
    fail_msg("never came true: %s", #condition)

#endif
