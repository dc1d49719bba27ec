/* Linked into a copy of sleet-bench, in place of some functions that it calls.
 *
 * The process seems to have the CPUs that $SIMULATED_CPUS lists, and their threads really run on
 * CPUs 0 and 1. With $REPEAT_IDS, sleet_next returns every ID twice. */
#include <sleet.h>

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

int __real_sleet_pin(sleet *gen, unsigned cpu);
int64_t __real_sleet_next(sleet *gen);

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *set)
{
    (void)process;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    const char *list = getenv("SIMULATED_CPUS");
    if (!list || hwloc_bitmap_list_sscanf(cpus, list) != 0)
        abort();
    hwloc_cpuset_to_glibc_sched_affinity(NULL, cpus, set, size);
    hwloc_bitmap_free(cpus);
    return 0;
}

/* The environment outlasts exec, as the real mask does. */
int __wrap_sched_setaffinity(pid_t process, size_t size, const cpu_set_t *set)
{
    (void)process;
    char list[256];
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(NULL, cpus, set, size);
    hwloc_bitmap_list_snprintf(list, sizeof list, cpus);
    hwloc_bitmap_free(cpus);
    return setenv("SIMULATED_CPUS", list, 1);
}

int __wrap_sleet_pin(sleet *gen, unsigned cpu)
{
    return __real_sleet_pin(gen, cpu % 2);
}

static bool repeats;

__attribute__((constructor)) static void read_environment(void)
{
    repeats = getenv("REPEAT_IDS") != NULL;
}

int64_t __wrap_sleet_next(sleet *gen)
{
    static _Thread_local int64_t again;
    int64_t id = again ? again : __real_sleet_next(gen);
    again = repeats && !again ? id : 0;
    return id;
}
