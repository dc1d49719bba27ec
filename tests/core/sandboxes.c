/* The shared library under a system call filter, and short of memory. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { SKIPPED = 77 };

static char options[400];

/* Privately, and as a member. The body gives its process's exit status. */
static void run(int (*body)(void))
{
    char share[] = "/dev/shm/sleet-test-XXXXXX";
    assert_non_null(mkdtemp(share));
    int status = 0;
    for (int shares = 0; shares < 2 && status == 0; shares++) {
        snprintf(options, sizeof options,
                 "machine=auto window=100ms timeout=60s registry=%s share=%s", test_directory(),
                 shares ? share : "off");
        pid_t child = fork();
        if (child == 0)
            _exit(body());
        assert_int_equal(waitpid(child, &status, 0), child);
    }
    test_remove(share);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        skip();
    assert_int_equal(status, 0);
}

static bool mints_past_a_window(sleet *gen)
{
    test_sleep_ms(150);
    return sleet_next(gen) > 0;
}

static int mint_under_a_filter(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    FILE *isolated = fopen("/sys/devices/system/cpu/isolated", "r");
    if (sched_setaffinity(0, sizeof all, &all) != 0 || (isolated && fgetc(isolated) > '\n'))
        return SKIPPED; /* there, the keeper does have to move */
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
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) != 0)
        return SKIPPED;
    sleet *gen = sleet_open(options, NULL);
    bool fine = mints_past_a_window(gen);
    sleet_close(gen);
    return !fine;
}

TEST(nothing_is_asked_of_the_scheduler_unless_it_has_to_change)
{
    run(mint_under_a_filter);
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

static int mint_with_all_memory_locked(void)
{
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        return SKIPPED;
    long before_kb = status_kb("VmLck:");
    bool fine = mints_past_a_window(sleet_open(options, NULL));
    long kb = status_kb("VmLck:") - before_kb;
    fprintf(stderr, "%ld KiB more are locked\n", kb);
    return !fine || kb <= 0 || kb >= 1024;
}

TEST(under_mlockall_less_than_a_mebibyte_is_locked)
{
    run(mint_with_all_memory_locked);
}

enum { GENERATORS = 6 };
static sleet *gens[GENERATORS]; /* the last ones allocate on a thread's first call */
static pthread_barrier_t memory_is_gone;

static void *first_calls(void *fine)
{
    pthread_barrier_wait(&memory_is_gone);
    *(bool *)fine = sleet_next(gens[0]) > 0 && sleet_next(gens[GENERATORS - 1]) == SLEET_EIO;
    return NULL;
}

static int mint_with_no_memory_left(void)
{
    for (size_t i = 0; i < GENERATORS; i++)
        gens[i] = sleet_open(options, NULL);
    bool fine = false;
    pthread_t thread;
    if (pthread_barrier_init(&memory_is_gone, NULL, 2) != 0 ||
        pthread_create(&thread, NULL, first_calls, &fine) != 0 ||
        sleet_next(gens[GENERATORS - 1]) < 0 || setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}) != 0)
        return 1;
    static void *volatile hoard;
    while ((hoard = malloc(16)))
        continue;
    pthread_barrier_wait(&memory_is_gone);
    pthread_join(thread, NULL);
    sleet_error error;
    return !fine || sleet_open(options, &error) || error.code != SLEET_EIO ||
           !mints_past_a_window(gens[0]);
}

TEST(with_no_memory_left_nothing_aborts)
{
    run(mint_with_no_memory_left);
}
