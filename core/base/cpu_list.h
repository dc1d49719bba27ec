/* Sets of CPUs, and the lists in which the kernel writes them: "2,3,8-11". */
#ifndef SLEET_CPU_LIST_H
#define SLEET_CPU_LIST_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* Linux cannot be built for more CPUs. */
enum { SLEET_CPU_NUMBER_MAX = 8191 };

typedef struct {
    cpu_set_t parts[(SLEET_CPU_NUMBER_MAX + 1) / CPU_SETSIZE];
} sleet_cpus;

static inline bool sleet_has_cpu(const sleet_cpus *cpus, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof cpus->parts, cpus->parts);
}

/* Ignores a number that is out of range. */
static inline void sleet_add_cpu(sleet_cpus *cpus, int cpu)
{
    CPU_SET_S((size_t)cpu, sizeof cpus->parts, cpus->parts);
}

/* Whether the whole text is a list. Adds its CPUs to `cpus`, unless that is NULL. */
bool sleet_scan_cpu_list(const char *text, sleet_cpus *cpus);

/* Writes the one list that the kernel would. False if it had to be cut short. */
bool sleet_spell_cpu_list(const sleet_cpus *cpus, char *text, size_t size);

/* Adds the CPUs that a file under /sys lists. False if it lists none. */
bool sleet_read_cpu_list(const char *path, sleet_cpus *cpus);

/* The CPUs that are online: all of them, or those that the process's cgroup allows. */
sleet_cpus sleet_online_cpus(bool whole_host);

#endif
