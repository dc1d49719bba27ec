/* What the cmocka programs share. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>
#include <sleet.h>

/* cmocka 2.0 takes this common word for a macro. */
#undef stop

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Each of these heads a test's body, and adds the test to those that test_run_all runs. A program
 * needs a main only if it has more to do than that. */
#define TEST(name) TEST_WITH(name, NULL, NULL)
#define TEST_WITH(name, setup, teardown)                                   \
    static void name(void **state);                                        \
    __attribute__((constructor)) static void add_##name(void)              \
    {                                                                      \
        test_add((struct CMUnitTest){#name, name, setup, teardown, NULL}); \
    }                                                                      \
    static void name(__attribute__((unused)) void **state)

void test_add(struct CMUnitTest test);

/* Returns how many have failed. */
int test_run_all(void);

#define assert_contains(text, part)                          \
    do {                                                     \
        if (!strstr(text, part))                             \
            fail_msg("\"%s\" lacks \"%s\"", (text), (part)); \
    } while (0)

/* A new empty directory, removed when this process exits. The path lasts until then. */
const char *test_directory(void);

/* Removes a directory and all that it holds. */
void test_remove(const char *path);

/* The next number of a seeded sequence (splitmix64). */
uint64_t test_random(uint64_t *state);

/* Into rising order. */
void test_sort(int64_t *numbers, size_t count);

void test_sleep_ms(int64_t ms);

/* Runs `body` in a child, in which a failed assertion aborts. The second fails the test unless the
 * child exits with 0. */
pid_t test_fork(void (*body)(void *context), void *context);
void test_join(pid_t child);

/* Skips the test unless this holds. From a child, test_join passes the skip on. */
void test_need(bool condition);

/* Fails the test if the file has more than `size` bytes. Returns how many it has. */
size_t test_read_file(const char *path, void *bytes, size_t size);

/* Writes at an offset, in a file that is opened with O_WRONLY and these flags. */
void test_write_file(const char *path, int flags, off_t offset, const void *bytes, size_t size);

/* Memory that children share, zeroed. */
void *test_shared_memory(size_t size);

#endif
