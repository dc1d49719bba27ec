#include "base/affinity.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "base/cpu_list.h"

static bool is_current(const sleet_cpus *mask)
{
    sleet_cpus current;
    return sched_getaffinity(0, sizeof current.parts, current.parts) == 0 &&
           CPU_EQUAL_S(sizeof current.parts, current.parts, mask->parts);
}

static bool move_to(pthread_t thread, const sleet_cpus *mask)
{
    errno = pthread_setaffinity_np(thread, sizeof mask->parts, mask->parts);
    return errno == 0;
}

bool sleet_move_to_cpu(pthread_t thread, unsigned cpu)
{
    sleet_cpus mask = {0};
    CPU_SET_S(cpu, sizeof mask.parts, mask.parts); /* sets none if out of range: then EINVAL */
    return is_current(&mask) || move_to(thread, &mask);
}

void sleet_move_to_housekeeping(pthread_t thread)
{
    sleet_cpus all;
    memset(&all, 0xff, sizeof all);
    sleet_cpus isolated = {0}, allowed = sleet_online_cpus(false), quiet, result;
    sleet_read_cpu_list("/sys/devices/system/cpu/isolated", &isolated);
    sleet_read_cpu_list("/sys/devices/system/cpu/nohz_full", &isolated);
    CPU_XOR_S(sizeof quiet.parts, quiet.parts, all.parts, isolated.parts);
    CPU_AND_S(sizeof result.parts, result.parts, quiet.parts, allowed.parts);
    if (is_current(CPU_COUNT_S(sizeof result.parts, result.parts) ? &result : &allowed))
        return;
    /* The kernel cuts a mask down to the cgroup's CPUs, now and whenever those change. */
    if (!move_to(thread, &quiet))
        move_to(thread, &all);
}
