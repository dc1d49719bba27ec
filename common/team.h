/* A program's minting threads: pinned, started together and ended together. */
#ifndef CLI_TEAM_H
#define CLI_TEAM_H

#include <sleet.h>

#include <pthread.h>

enum { CPUS_MAX = 8192 };

/* Lists the CPUs that have a lane and that this process may use, one of each core first. If there
 * are none, it lists all that the process may use. Returns 0, or reports and returns CLI_FAILED. */
int cli_list_cpus(const sleet *plan, int cpus[CPUS_MAX], int64_t *count);

typedef struct {
    struct cli_team *team;
    size_t index;
    int cpu; /* that it is pinned to; else a negative code, or -1 if the team is not pinned */
    pthread_t thread;
} cli_member;

typedef struct cli_team {
    void (*work)(const cli_member *self, void *context);
    void *context;
    size_t count;
    /* With `gen`, member N is pinned to cpus[(first + N) % cpu_count]. */
    sleet *gen;
    const int *cpus;
    size_t cpu_count, first;

    cli_member *members;
    _Atomic size_t absent;
    _Atomic int64_t start_ns; /* by the stopwatch, when the last member was ready */
    pthread_barrier_t gate;
} cli_team;

/* Between these two calls no member is starting or exiting, so the caller may fork. Such a thread
 * is inside the allocator, and an older AddressSanitizer's lock would stay held in the child.
 * The first returns 0 or an errno. After a failure, members wait for ever: end the process. */
int cli_start_team(cli_team *team);
void cli_join_team(cli_team *team);

#endif
