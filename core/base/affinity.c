#include "base/affinity.h"

#include <errno.h>
#include <sched.h>

#include "base/sysfs.h"
#include "options/scan.h"

/* The most CPUs that Linux can be built for. */
enum { CPUS_MAX = 8192 };

typedef struct {
    cpu_set_t parts[CPUS_MAX / CPU_SETSIZE];
} cpu_mask;

static bool move_to(const cpu_mask *mask)
{
    return sched_setaffinity(0, sizeof mask->parts, mask->parts) == 0;
}

bool sleet_move_to_cpu(unsigned cpu)
{
    cpu_mask mask = {0};
    CPU_SET_S(cpu, sizeof mask.parts, mask.parts); /* sets none if out of range: then EINVAL */
    return move_to(&mask);
}

static void leave_out(cpu_mask *mask, const char *path)
{
    char list[4096];
    sleet_sysfs_read(path, list, sizeof list);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (cpus && sleet_scan_cpu_list(list, cpus))
        for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
            CPU_CLR_S((size_t)cpu, sizeof mask->parts, mask->parts);
    hwloc_bitmap_free(cpus);
}

bool sleet_move_to_housekeeping(void)
{
    /* The kernel cuts a mask down to the cgroup's CPUs, now and whenever those change. */
    cpu_mask all;
    memset(&all, 0xff, sizeof all);
    cpu_mask quiet = all;
    leave_out(&quiet, "/sys/devices/system/cpu/isolated");
    leave_out(&quiet, "/sys/devices/system/cpu/nohz_full");
    return move_to(&quiet) || move_to(&all);
}
