#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { SKIPPED = 77 };

static bool is_child;

pid_t test_fork(void (*body)(void *context), void *context)
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;
    is_child = true;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    /* cmocka's handlers would go on to the next test in this process. */
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS};
    for (size_t i = 0; i < COUNT(faults); i++)
        signal(faults[i], SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves none behind */
    body(context);
    _exit(0);
}

void test_join(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    test_need(!WIFEXITED(status) || WEXITSTATUS(status) != SKIPPED);
    assert_int_equal(status, 0);
}

void test_need(bool condition)
{
    if (!condition && is_child)
        _exit(SKIPPED);
    if (!condition)
        skip();
}

void *test_shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}
