#include "run.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "process.h"
#include "recovery.h"
#include "segments.h"
#include "time_limits.h"

enum { REAL_SECONDS_MAX = 120 };

static void watch(void)
{
    for (;;) {
        task_sleep(scenario.window_ns / 8);
        hindrances_look();
        time_limits_look();
    }
}

static void direct(void)
{
    task_start(NULL, 0, watch);
    for (int i = 0; i < scenario.processes; i++)
        process_start(&processes[i]);
    int64_t strikes = chance_spread(2, 30);
    for (int64_t left_ns = scenario.duration_ns; left_ns > 0;) {
        int64_t pause_ns = chance_between(1, 2 * scenario.duration_ns / strikes);
        task_sleep(sleet_min(pause_ns, left_ns));
        left_ns -= pause_ns;
        faults_strike(~0U);
    }
    recovery_check();
    journal_end_run(true);
}

static _Noreturn void simulate(uint64_t seed, const char *scratch)
{
    alarm(REAL_SECONDS_MAX);
    chance_seed(seed);
    scenario_draw(scratch);
    clocks_boot();
    segments_boot();
    TRACE("%d processes of %d threads on %d lanes; faults %#x", scenario.processes,
          scenario.threads, scenario.lanes, scenario.faults);
    task_start(NULL, 0, direct);
    tasks_run();
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void run_remove_tree(const char *path)
{
    nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static bool await_run(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child) {
        perror("cannot run a seed");
        return false;
    }
    if (WIFSIGNALED(status))
        fprintf(stderr, "FAILED: %s\n",
                WTERMSIG(status) == SIGALRM ? "the run hangs" : strsignal(WTERMSIG(status)));
    return status == 0;
}

bool run_seed(uint64_t seed)
{
    char scratch[] = "/dev/shm/sleet-simulation-XXXXXX"; /* segments need tmpfs */
    if (!mkdtemp(scratch)) {
        perror("cannot make a scratch directory in /dev/shm");
        return false;
    }
    pid_t child = fork();
    if (child == 0)
        simulate(seed, scratch);
    bool passed = await_run(child);
    run_remove_tree(scratch);
    return passed;
}
