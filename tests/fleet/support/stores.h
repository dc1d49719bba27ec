/* Short ways to drive the tested store by hand, in datacenter 3 of era 0. */
#ifndef TEST_STORES_H
#define TEST_STORES_H

#include "cluster.h"

/* What the last call through these helpers left. */
extern _Thread_local sleet_error last_error;
extern _Thread_local sleet_node last_obstacle;

/* As a cmocka set-up: gives the test a registry of its own. */
int new_prefix(void **state);
extern char prefix[32];
#define STORE_TEST(name) TEST_WITH(name, new_prefix, NULL)

sleet_store_settings settings_for(const char *address, int64_t window_ms);
sleet_store *open_at(const int *ports, int count, int64_t window_ms);

/* From cluster_address, or in its form. */
sleet_store *open_address(const char *address, int64_t window_ms);

sleet_storage *open_storage(void);

/* Straight to member 0, with a window that no test outlasts. */
sleet_store *open_direct(void);

/* The floor, or a negative code. */
int64_t claim(sleet_store *store, int64_t machine, int64_t machines);

/* The same for the test's shared claim with this number. */
int64_t share(sleet_store *store, int64_t machine, int64_t machines, int number);
int64_t join(sleet_store *store, int64_t machine, int64_t machines, int number);
#define SHARED_DIRECTORY "/dev/shm/our ids"
enum { JOINER_PID = 43 };

int extend(sleet_store *store, int64_t mark_ms);
/* For where a busy server, or another holder's lock, may outlast one call. */
int extend_until_answered(sleet_store *store, int64_t mark_ms);
int reserve(sleet_store *store, int64_t machine, sleet_node_state state, int64_t mark_ms);
int backfill(sleet_store *store, int64_t machine, int64_t below_ms, int64_t mark_ms);

/* A line "fails: TEXT -> REMEDY" or "warns: ..." for each. They last until the next call. */
const char *findings(sleet_store *store);

/* Releases, keeping the marks, and closes. */
void finish(sleet_store *store);

/* As a fresh store lists it; machine is -1 if it has no record. */
sleet_node node_at(int64_t machine);

int held_count(void);

#endif
