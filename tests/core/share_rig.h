/* What the tests of the option `share` have in common. */
#ifndef TEST_SHARE_RIG_H
#define TEST_SHARE_RIG_H

#include "rig.h"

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
