/* What the library's own tests share. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include <sys/types.h>

#include "base/system_clock.h"
#include "fake_disk.h"
#include "fake_time.h"
#include "support/support.h"

#define MS SLEET_MS_NS
#define SECOND SLEET_SECOND_NS
#define HOUR (3600 * SECOND)
#define YEAR (HOUR * 24 * 365)

/* For a generator on detached time. */
#define STEPPED " clock=kernel keeper=manual "

/* Each test starts with real clocks, a sound disk, all its CPUs and an empty $SLEET_REGISTRY. */
int rig_setup(void **state);
#define RIG_TEST(name) TEST_WITH(name, rig_setup, NULL)

/* The registry's directory, and a file in it. The second lasts until the next call. */
const char *rig_registry(void);
const char *rig_path(const char *name);

/* These fail the test unless opening succeeds, or fails with `code`. */
__attribute__((format(printf, 1, 2))) sleet *rig_open(const char *format, ...);
__attribute__((format(printf, 2, 3))) const char *rig_refused(int code, const char *format, ...);

/* Fails the test unless it gets an ID. */
int64_t rig_next(sleet *gen);

sleet_parts rig_parts(const sleet *gen, int64_t id);
sleet_description rig_describe(sleet *gen);
sleet_statistics rig_stats(sleet *gen);
int64_t rig_wall_ms(void);

/* Lets detached time pass, and steps the keeper whenever it is due. */
void rig_run(sleet *gen, int64_t ns);

/* What the registry holds for a machine ID of datacenter 0, in the default layout. */
sleet_node rig_node(int64_t machine);

/* Sorts the IDs, and fails the test if two are equal. */
void rig_assert_unique(int64_t *ids, size_t count);

/* The nth CPU that this process may use, or -1. */
int rig_cpu(int nth);

void rig_kill(pid_t child);

/* Fails the test if the condition does not come true within a minute. */
#define rig_await(condition)                                \
    for (int rig_turns = 0; !(condition); test_sleep_ms(1)) \
        if (++rig_turns > 60000)                            \
    fail_msg("%s never came true", #condition)

/* ---- Members that share a machine ID --------------------------------------------------------- */

/* As RIG_TEST, with a share directory of its own. */
int share_setup(void **state);
int share_teardown(void **state);
#define SHARE_TEST(name) TEST_WITH(name, share_setup, share_teardown)

/* A test's directory on tmpfs. */
extern char share_directory[64];

/* A member with machine=9, unless `more` says otherwise. These fail the test as rig_open does. */
sleet *share_open(const char *more);
const char *share_refused(int code, const char *more);

/* Starts a process that opens a member, mints and then waits to be killed. Returns once it has
 * minted, with its last ID. */
pid_t share_start_member(const char *more, int64_t *last);

#endif
