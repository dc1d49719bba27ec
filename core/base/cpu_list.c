#include "base/cpu_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"

static bool take_cpu(const char **text, unsigned long *cpu)
{
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    *cpu = strtoul(*text, &end, 10);
    *text = end;
    return *cpu <= SLEET_CPU_NUMBER_MAX;
}

bool sleet_scan_cpu_list(const char *text, sleet_cpus *cpus)
{
    do {
        unsigned long first;
        if (!take_cpu(&text, &first))
            return false;
        unsigned long last = first;
        if (*text == '-' && (++text, !take_cpu(&text, &last)))
            return false;
        if (last < first || (*text && *text != ','))
            return false;
        for (; cpus && first <= last; first++)
            sleet_add_cpu(cpus, (int)first);
    } while (*text++);
    return true;
}

bool sleet_spell_cpu_list(const sleet_cpus *cpus, char *text, size_t size)
{
    size_t length = 0;
    *text = '\0';
    for (int cpu = 0; cpu <= SLEET_CPU_NUMBER_MAX && length < size; cpu++) {
        bool follows = cpu > 0 && sleet_has_cpu(cpus, cpu - 1);
        if (!sleet_has_cpu(cpus, cpu) || (follows && sleet_has_cpu(cpus, cpu + 1)))
            continue;
        const char *before = length == 0 ? "" : ",";
        length +=
            (size_t)snprintf(text + length, size - length, "%s%d", follows ? "-" : before, cpu);
    }
    return length < size;
}

bool sleet_read_cpu_list(const char *path, sleet_cpus *cpus)
{
    char list[4096];
    sleet_sysfs_read(path, list, sizeof list);
    return sleet_scan_cpu_list(list, cpus);
}

static bool read_cgroup_cpus(sleet_cpus *cpus)
{
    char group[512], version_2[600], version_1[600];
    sleet_sysfs_read("/proc/self/cpuset", group, sizeof group);
    snprintf(version_2, sizeof version_2, "/sys/fs/cgroup%s/cpuset.cpus.effective", group);
    snprintf(version_1, sizeof version_1, "/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", group);
    return sleet_read_cpu_list(version_2, cpus) || sleet_read_cpu_list(version_1, cpus);
}

sleet_cpus sleet_online_cpus(bool whole_host)
{
    sleet_cpus cpus = {0};
    if ((!whole_host && read_cgroup_cpus(&cpus)) ||
        sleet_read_cpu_list("/sys/devices/system/cpu/online", &cpus))
        return cpus;
    /* Without /sys, as in a bare chroot, libc only counts. The first thread's CPUs have numbers. */
    sched_getaffinity(getpid(), sizeof cpus.parts, cpus.parts);
    return cpus;
}
