/* For a file of tests that many programs share: its TESTs form a group of their own. */
#ifndef TEST_SUITE_H
#define TEST_SUITE_H

#include "suites.h"
#include "support/support.h"

static struct CMUnitTest suite[32];
static size_t suite_size;
#define test_add(...) (suite[suite_size++] = __VA_ARGS__)

static inline int run_suite(const char *name)
{
    struct CMUnitTest tests[suite_size];
    memcpy(tests, suite, sizeof tests);
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

#endif
