#include "base/affinity.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/cpu_list.h"
#include "base/sysfs.h"

/* The most CPUs that Linux can be built for. */
enum { CPUS_MAX = 8192 };

typedef struct {
    cpu_set_t parts[CPUS_MAX / CPU_SETSIZE];
} cpu_mask;

static bool is_current(const cpu_mask *mask)
{
    cpu_mask current;
    return sched_getaffinity(0, sizeof current.parts, current.parts) == 0 &&
           CPU_EQUAL_S(sizeof current.parts, current.parts, mask->parts);
}

static bool move_to(pthread_t thread, const cpu_mask *mask)
{
    errno = pthread_setaffinity_np(thread, sizeof mask->parts, mask->parts);
    return errno == 0;
}

bool sleet_move_to_cpu(pthread_t thread, unsigned cpu)
{
    cpu_mask mask = {0};
    CPU_SET_S(cpu, sizeof mask.parts, mask.parts); /* sets none if out of range: then EINVAL */
    return is_current(&mask) || move_to(thread, &mask);
}

/* Puts the CPUs that a file lists into the mask, or takes them out. False if it lists none. */
static bool apply_list(cpu_mask *mask, const char *path, bool wanted)
{
    char list[4096];
    sleet_sysfs_read(path, list, sizeof list);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    bool listed = cpus && sleet_scan_cpu_list(list, cpus);
    for (int cpu = -1; listed && (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;) {
        if (wanted)
            CPU_SET_S((size_t)cpu, sizeof mask->parts, mask->parts);
        else
            CPU_CLR_S((size_t)cpu, sizeof mask->parts, mask->parts);
    }
    hwloc_bitmap_free(cpus);
    return listed;
}

/* Read here, not by hwloc: a process that joins a segment has no time to load that. */
static cpu_mask cgroup_cpus(void)
{
    char group[512], version_2[600], version_1[600];
    sleet_sysfs_read("/proc/self/cpuset", group, sizeof group);
    snprintf(version_2, sizeof version_2, "/sys/fs/cgroup%s/cpuset.cpus.effective", group);
    snprintf(version_1, sizeof version_1, "/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", group);
    cpu_mask mask = {0};
    if (!apply_list(&mask, version_2, true) && !apply_list(&mask, version_1, true) &&
        !apply_list(&mask, "/sys/devices/system/cpu/online", true))
        memset(&mask, 0xff, sizeof mask);
    return mask;
}

void sleet_move_to_housekeeping(pthread_t thread)
{
    cpu_mask all;
    memset(&all, 0xff, sizeof all);
    cpu_mask quiet = all, allowed = cgroup_cpus(), result;
    apply_list(&quiet, "/sys/devices/system/cpu/isolated", false);
    apply_list(&quiet, "/sys/devices/system/cpu/nohz_full", false);
    CPU_AND_S(sizeof result.parts, result.parts, quiet.parts, allowed.parts);
    if (is_current(CPU_COUNT_S(sizeof result.parts, result.parts) ? &result : &allowed))
        return;
    /* The kernel cuts a mask down to the cgroup's CPUs, now and whenever those change. */
    if (!move_to(thread, &quiet))
        move_to(thread, &all);
}
