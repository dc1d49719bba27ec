/* The shared library under a system call filter, and short of memory, threads or descriptors. */
#include <errno.h>
#include <libgen.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

#define OPTIONS "machine=auto timeout=60s"

HOST_TEST(nothing_is_asked_of_the_scheduler_unless_it_has_to_change)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    FILE *isolated = fopen("/sys/devices/system/cpu/isolated", "r");
    /* With isolated CPUs, the keeper does have to move. */
    test_need(sched_setaffinity(0, sizeof all, &all) == 0 && !(isolated && fgetc(isolated) > '\n'));
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 5, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setscheduler, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setparam, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mbind, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    test_need(
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) == 0);
    sleet *gen = host_open(OPTIONS);
    host_mint_on(gen);
    sleet_close(gen);
}

static sleet *inherited;
static _Atomic bool *child_mints;

static void meet_the_limit_on_threads(void)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NPROC, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, limit.rlim_max}), 0);
    assert_int_equal(sleet_warm(inherited), 0);
    host_mint_on(inherited);
    *child_mints = true;

    host_await(sleet_next(inherited) == SLEET_ELEASE);
    sleet_error error;
    sleet_explain(inherited, SLEET_ELEASE, &error);
    assert_contains(error.message, "RLIMIT_NPROC");
    assert_int_equal(setrlimit(RLIMIT_NPROC, &limit), 0);
    host_mint_on(inherited);
    sleet_close(inherited);
}

HOST_TEST(a_child_that_could_not_start_its_threads_tries_again)
{
    if (strcmp(host_share, "off") == 0)
        return;
    if (geteuid() == 0) { /* whom the limit does not bind */
        char above[sizeof host_parent];
        memcpy(above, host_parent, sizeof above);
        assert_true(chmod(dirname(above), 0777) == 0 && chmod(host_share, 0777) == 0);
        act_drop_rights();
    }
    inherited = host_open("timeout=100ms");
    child_mints = test_shared_memory(sizeof *child_mints);
    pid_t child = host_start(meet_the_limit_on_threads);
    host_await(*child_mints);
    sleet_close(inherited);
    test_join(child);
}

HOST_TEST(wherever_descriptors_run_out_the_refusal_says_so)
{
    act_use_up_descriptors();
    sleet_error error;
    sleet *gen;
    for (int next = (int)sysconf(_SC_OPEN_MAX) - 1; !(gen = host_try_open("", &error)); next--) {
        assert_contains(error.message, strerror(EMFILE));
        assert_int_equal(close(next), 0);
    }
    host_mint_on(gen);
}

static long status_kb(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    long kb = -1;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            kb = strtol(line + strlen(field), NULL, 10);
    return status && fclose(status) == 0 ? kb : -1;
}

HOST_TEST(under_mlockall_less_than_a_mebibyte_is_locked)
{
    test_need(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    long before_kb = status_kb("VmLck:");
    host_mint_on(host_open(OPTIONS));
    assert_in_range(status_kb("VmLck:") - before_kb, 1, 1023);
}

enum { GENERATORS = 6 };
static sleet *gens[GENERATORS]; /* the last ones allocate on a thread's first call */
static pthread_barrier_t memory_is_gone;

static void *first_calls(void *unused)
{
    pthread_barrier_wait(&memory_is_gone);
    assert_true(sleet_next(gens[0]) > 0);
    assert_int_equal(sleet_next(gens[GENERATORS - 1]), SLEET_EIO);
    return unused;
}

HOST_TEST(with_no_memory_left_nothing_aborts)
{
    for (size_t i = 0; i < GENERATORS; i++)
        gens[i] = host_open(OPTIONS);
    pthread_t thread;
    assert_int_equal(pthread_barrier_init(&memory_is_gone, NULL, 2), 0);
    assert_int_equal(pthread_create(&thread, NULL, first_calls, NULL), 0);
    assert_true(sleet_next(gens[GENERATORS - 1]) > 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}), 0);
    static void *volatile hoard;
    while ((hoard = malloc(16)))
        continue;
    pthread_barrier_wait(&memory_is_gone);
    pthread_join(thread, NULL);
    sleet_error error;
    assert_null(host_try_open(OPTIONS, &error));
    assert_int_equal(error.code, SLEET_EIO);
    host_mint_on(gens[0]);
}
