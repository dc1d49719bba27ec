#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct CMUnitTest added[128];
static size_t added_count;

void test_add(struct CMUnitTest test)
{
    if (added_count == COUNT(added))
        abort();
    added[added_count++] = test;
}

int test_run_all(void)
{
    if (added_count == 0)
        return 1;
    struct CMUnitTest tests[added_count];
    memcpy(tests, added, sizeof tests);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

static char root[] = "/tmp/sleet-test-XXXXXX";
static pid_t root_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void test_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_root(void)
{
    if (getpid() == root_owner)
        test_remove(root);
}

const char *test_directory(void)
{
    static char paths[512][sizeof root + 16];
    static size_t used;
    if (!root_owner) {
        assert_non_null(mkdtemp(root));
        assert_int_equal(chmod(root, 0755), 0);
        root_owner = getpid();
        assert_int_equal(atexit(remove_root), 0);
    }
    assert_true(used < COUNT(paths));
    char *path = paths[used++];
    snprintf(path, sizeof paths[0], "%s/XXXXXX", root);
    assert_non_null(mkdtemp(path));
    return path;
}

size_t test_read_file(const char *path, void *bytes, size_t size)
{
    int file = open(path, O_RDONLY);
    ssize_t got = read(file, bytes, size);
    assert_true(got >= 0 && lseek(file, 0, SEEK_END) == got && close(file) == 0);
    return (size_t)got;
}

void test_write_file(const char *path, int flags, off_t offset, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | flags, 0600);
    assert_true(lseek(file, offset, SEEK_SET) == offset &&
                write(file, bytes, size) == (ssize_t)size && close(file) == 0);
}

uint64_t test_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static int compare(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

void test_sort(int64_t *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare);
}

/* Not clock_gettime, which some tests fake. */
static int64_t real_time_ns(void)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* To a deadline. What nanosleep says is left includes the timer's slack, so a sleep that goes on
 * from there grows longer with each of a quick series of signals. */
void test_sleep_ms(int64_t ms)
{
    int64_t ns = ms * 1000000, end_ns = real_time_ns() + ns;
    while (nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL) != 0 &&
           (ns = end_ns - real_time_ns()) > 0)
        continue;
}
