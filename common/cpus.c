#include "cpus.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#include "report.h"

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
