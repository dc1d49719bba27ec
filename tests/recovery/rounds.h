/* Several generators on detached time, stepped and minted from in turn. */
#ifndef TEST_ROUNDS_H
#define TEST_ROUNDS_H

#include "core/rig.h"

/* The default, in a directory. */
#define WINDOW (2 * SECOND)

/* As SHARE_TEST, on detached time and with no ID seen yet. */
int rounds_setup(void **state);
#define ROUNDS_TEST(name) TEST_WITH(name, rounds_setup, share_teardown)

/* Called before each generator's turn, unless it is NULL. */
extern void (*rounds_before_turn)(const sleet *gen);

/* Tries to mint, and fails the test if another generator has used the ID's tick and machine ID. */
int64_t rounds_try(sleet *gen);

/* Lets time pass by the millisecond. In each, both generators are stepped and try to mint. The
 * second may be NULL. */
void rounds_run(sleet *first, sleet *second, int64_t ns);

#endif
