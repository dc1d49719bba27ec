#include "team.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "stopwatch.h"

int cli_list_cpus(const sleet *plan, int cpus[CPUS_MAX], int64_t *count)
{
    cpu_set_t left[CPUS_MAX / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof left, left) != 0)
        return cli_fail(CLI_FAILED, "cannot list the CPUs: %s", strerror(errno));
    *count = 0;
    for (int pass = 0; pass < 2; pass++) {
        const sleet_lane *lane, *taken = NULL;
        for (size_t i = 0; (lane = sleet_lane_at(plan, i)); i++) {
            /* The lanes of a core are neighbours. */
            bool is_sibling = pass == 0 && taken && taken->core == lane->core;
            if (is_sibling || !CPU_ISSET_S((size_t)lane->cpu, sizeof left, left))
                continue;
            CPU_CLR_S((size_t)lane->cpu, sizeof left, left);
            cpus[(*count)++] = lane->cpu;
            taken = lane;
        }
    }
    if (*count > 0)
        return CLI_OK;
    for (size_t cpu = 0; cpu < CPUS_MAX; cpu++)
        if (CPU_ISSET_S(cpu, sizeof left, left))
            cpus[(*count)++] = (int)cpu;
    return CLI_OK;
}

static void *run_member(void *argument)
{
    cli_member *self = argument;
    cli_team *team = self->team;
    if (team->gen) {
        int cpu = team->cpus[(team->first + self->index) % team->cpu_count];
        int code = sleet_pin(team->gen, (unsigned)cpu);
        self->cpu = code < 0 ? code : cpu;
    }
    pthread_barrier_wait(&team->gate);
    /* A barrier wakes its threads one by one, which would count against a short run. */
    if (--team->absent == 0)
        team->start_ns = stopwatch_ns();
    while (!team->start_ns)
        sched_yield();
    team->work(self, team->context);
    pthread_barrier_wait(&team->gate);
    return NULL;
}

int cli_start_team(cli_team *team)
{
    team->absent = team->count;
    if (!(team->members = calloc(team->count, sizeof *team->members)))
        return ENOMEM;
    int number = pthread_barrier_init(&team->gate, NULL, (unsigned)team->count + 1);
    for (size_t i = 0; i < team->count && number == 0; i++) {
        team->members[i] = (cli_member){team, i, .cpu = -1};
        number = pthread_create(&team->members[i].thread, NULL, run_member, &team->members[i]);
    }
    if (number == 0)
        pthread_barrier_wait(&team->gate);
    return number;
}

void cli_join_team(cli_team *team)
{
    pthread_barrier_wait(&team->gate);
    for (size_t i = 0; i < team->count; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_barrier_destroy(&team->gate);
    free(team->members);
}
