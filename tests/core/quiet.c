/* Warm calls into the shared library make no system call and allocate nothing. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

typedef struct {
    long minted, system_calls, allocations;
    bool counter_in_use;
} tally;

static _Thread_local volatile tally *counting;

/* These stand in for libc's in every library of the process. */
#define COUNTED(name, real, parameters, arguments) \
    void *real parameters;                         \
    void *name parameters                          \
    {                                              \
        if (counting)                              \
            counting->allocations++;               \
        return real arguments;                     \
    }
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, __libc_realloc, (void *old, size_t size), (old, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void count_system_call(int number)
{
    (void)number;
    if (++counting->system_calls > 1000)
        _exit(2); /* whatever makes them may be looping */
}

/* For this thread only: the keeper goes on as ever. */
static bool trap_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return sigaction(SIGSYS, &(struct sigaction){.sa_handler = count_system_call}, NULL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) ==
               0;
}

/* Ends with one system call and one allocation on purpose, to show that both are counted. */
static int mint_a_million(const char *options, tally *result)
{
    sleet *gen = sleet_open(options, NULL);
    sleet_description about;
    if (sleet_describe(gen, &about, sizeof about) != 0 || sleet_warm(gen) != 0 ||
        !trap_system_calls())
        return 1;
    result->counter_in_use = strcmp(about.clock, "tsc") == 0;
    counting = result;
    int64_t batch[3];
    for (int i = 0; i < 200000; i++) {
        int64_t id = sleet_next(gen);
        result->minted += (id > 0) + (sleet_next_after(gen, id) > id);
        result->minted +=
            (sleet_next_batch(gen, batch, 3) == 3) + (sleet_next_at(gen, 1) > batch[2]);
        while ((id = sleet_try_next(gen)) == SLEET_EAGAIN) /* the narrow layout fills its ticks */
            continue;
        result->minted += id > batch[2];
        result->minted += sleet_stream_try_next(gen, sleet_stream_for(gen, 0)) != SLEET_EINVAL;
    }
    syscall(SYS_getppid);
    return strdup(options) == NULL; /* NOLINT(clang-analyzer-unix.Malloc): the process ends */
}

TEST(a_million_warm_calls_leave_the_kernel_and_the_heap_alone)
{
    static const char *const ways[] = {"", "streams=2", "order=strict", "layout=twitter machine=1"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        char options[256];
        snprintf(options, sizeof options, "registry=%s window=1h layout=time:41,sequence:22 %s",
                 test_directory(), ways[i]);
        tally *result =
            mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        assert_true(result != MAP_FAILED);
        pid_t child = fork();
        if (child == 0)
            _exit(mint_a_million(options, result));
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_int_equal(result->minted, 1200000);
        assert_int_equal(result->allocations, 1);
        if (!result->counter_in_use)
            skip(); /* with some clock sources, clock_gettime is a system call */
        assert_int_equal(result->system_calls, 1);
    }
}
