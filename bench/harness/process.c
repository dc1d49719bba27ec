#include "process.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t bench_fork(void)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        err(1, "cannot start a process");
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return child;
}

void *bench_map_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(1, "cannot map %zu bytes", size);
    return memory;
}

static _Noreturn void hold(const bench_options *options, int parent)
{
    sleet_error error = {0};
    sleet *library = sleet_open(options->text, &error);
    int64_t id = library ? sleet_next(library) : 0;
    if (id < 0) {
        error.code = (int)id;
        snprintf(error.message, sizeof error.message, "%s", sleet_strerror(error.code));
    }
    if (write(parent, &error, sizeof error) != sizeof error)
        _exit(1);
    for (;;)
        pause();
}

pid_t bench_start_holder(bench_run *run, const bench_options *options)
{
    int ends[2];
    if (pipe(ends) != 0)
        err(1, "cannot make a pipe");
    pid_t child = bench_fork();
    if (child == 0)
        hold(options, ends[1]);
    close(ends[1]);
    sleet_error error;
    bool answered = read(ends[0], &error, sizeof error) == sizeof error;
    close(ends[0]);
    if (answered && error.code == 0)
        return child;
    bench_fail(run, "another process failed: %s", answered ? error.message : "it died");
    bench_kill(child);
    return 0;
}

void bench_kill(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}
