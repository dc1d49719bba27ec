#include "cpus.h"

#include <sleet.h>

#include <err.h>
#include <sched.h>

static cpu_set_t allowed(void)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        err(1, "cannot read the affinity mask (at most %d CPUs)", CPU_SETSIZE);
    return set;
}

unsigned bench_cpu_count(void)
{
    cpu_set_t set = allowed();
    return (unsigned)CPU_COUNT(&set);
}

/* Moves one CPU of each core from `left` to `order`. The lanes of a core are neighbours. */
static unsigned take_one_per_core(cpu_set_t *left, unsigned *order)
{
    sleet *plan = sleet_inspect("layout=time:39,sequence:24 epoch=2025-01-01 registry=none", NULL);
    if (!plan)
        return 0;
    unsigned count = 0;
    int last_core = -1;
    const sleet_lane *lane;
    for (size_t i = 0; (lane = sleet_lane_at(plan, i)); i++) {
        if (!CPU_ISSET((unsigned)lane->cpu, left) || lane->core == last_core)
            continue;
        last_core = lane->core;
        order[count++] = (unsigned)lane->cpu;
        CPU_CLR((unsigned)lane->cpu, left);
    }
    sleet_close(plan);
    return count;
}

unsigned bench_cpu(unsigned index)
{
    static unsigned order[CPU_SETSIZE];
    static unsigned count;
    if (count)
        return order[index];
    cpu_set_t left = allowed();
    count = take_one_per_core(&left, order);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &left))
            order[count++] = cpu;
    return order[index];
}

unsigned bench_more_threads(unsigned threads)
{
    unsigned cpus = bench_cpu_count();
    if (threads >= cpus)
        return 0;
    return 2 * threads < cpus ? 2 * threads : cpus;
}

bool bench_move_to(unsigned cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}
