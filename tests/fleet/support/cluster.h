/* A real server for a test program. Each program brings its kind, as etcd.c does. */
#ifndef TEST_CLUSTER_H
#define TEST_CLUSTER_H

#include "registry/directory/directory.h"
#include "registry/protocol.h"
#include "support/support.h"

enum { CLUSTER_MEMBERS_MAX = 3, CLUSTER_OPTIONS_MAX = 3 };

extern int cluster_ports[CLUSTER_MEMBERS_MAX];
extern int cluster_members;
extern const char *cluster_directory;
extern const char *cluster_ca; /* NULL unless the members speak TLS */

/* Runs the server's script with an action and its arguments, up to a NULL. The output lasts until
 * the next call. Ends the program as skipped if there is no such server. */
char *cluster_script(const char *const *arguments);

/* Returns the program's exit status. */
int cluster_stop(int failures);

void cluster_kill(int member);
void cluster_revive(int member);

/* ---- What each kind of server defines -------------------------------------------------------- */

/* NULL for the directory. */
extern const sleet_storage_operations *const tested_storage;
#define tested (tested_storage ? &sleet_protocol_store : &sleet_directory_store)

/* Whether it takes reservations, back-fills, migrations and any window. */
static inline bool is_lasting(void)
{
    return !tested_storage || tested_storage->forgets != SLEET_FORGETS_EVERYTHING;
}

typedef struct {
    const char *script;
    const char *write; /* a text that only the requests of a swap hold */
} cluster_vocabulary;

extern const cluster_vocabulary cluster_words;

void cluster_start(int members);

/* A registry's address, then any options that it needs, all apart by spaces. The ports are the
 * members' own or proxies'. It lasts until the thread's next call. */
const char *cluster_address(const int *ports, int count, const char *prefix_name);

int64_t test_monotonic_ms(void);

/* Polls until the condition holds. The limit is only there to end a test that has failed. */
#define assert_eventually(condition) assert_within_s(60, condition)
#define assert_within_s(seconds, condition)                                                  \
    for (int64_t give_up_ms = test_monotonic_ms() + 1000 * (int64_t)(seconds); !(condition); \
         test_sleep_ms(5))                                                                   \
        if (test_monotonic_ms() > give_up_ms)                                                \
    fail_msg("never came true: %s", #condition)

#endif
