#include "lanes/topology.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/cpu_list.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/fork.h"

#ifdef SLEET_STANDALONE

/* Lists every CPU that could have a lane, and sets cpu_limit. False with errno set. */
static bool list_cpus(sleet_topology *topology, bool whole_host)
{
    sleet_cpus allowed = sleet_online_cpus(whole_host), present = allowed;
    sleet_read_cpu_list("/sys/devices/system/cpu/present", &present);
    size_t count = (size_t)CPU_COUNT_S(sizeof allowed.parts, allowed.parts);
    topology->lanes = count ? calloc(count, sizeof *topology->lanes) : NULL;
    for (int cpu = 0; topology->lanes && cpu <= SLEET_CPU_NUMBER_MAX; cpu++) {
        if (sleet_has_cpu(&allowed, cpu))
            topology->lanes[topology->lane_count++] = (sleet_lane){cpu, -1, -1};
        if (sleet_has_cpu(&present, cpu))
            topology->cpu_limit = (uint32_t)cpu + 1;
    }
    return topology->lanes != NULL;
}

void sleet_topology_place(const sleet_topology *topology, void *pages, size_t size, int numa_node)
{
    (void)topology, (void)pages, (void)size, (void)numa_node;
}

void sleet_topology_unload(sleet_topology *topology)
{
    (void)topology;
}

#else
#include <hwloc.h>

/* hwloc locks a mutex of its own and opens files, so forks and the standard descriptors wait. */
static bool load(hwloc_topology_t *hwloc, bool whole_host)
{
    unsigned reserved = sleet_reserve_stdio_fds();
    bool loaded = hwloc_topology_init(hwloc) == 0;
    if (loaded) {
        /* That component moves the calling thread over every CPU. Other CPUs have none. */
        hwloc_topology_set_components(*hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
        loaded = hwloc_topology_set_flags(
                     *hwloc, whole_host ? HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED : 0) == 0 &&
                 hwloc_topology_load(*hwloc) == 0;
    }
    sleet_release_stdio_fds(reserved);
    return loaded;
}

static bool list_cpus(sleet_topology *topology, bool whole_host)
{
    if (!load(&topology->hwloc, whole_host))
        return false;
    int count = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PU);
    int last = hwloc_bitmap_last(hwloc_topology_get_complete_cpuset(topology->hwloc));
    errno = ERANGE;
    if (count < 1 || last > SLEET_CPU_NUMBER_MAX)
        return false;
    topology->cpu_limit = (uint32_t)last + 1;
    topology->lanes = calloc((size_t)count, sizeof *topology->lanes);
    if (!topology->lanes)
        return false;

    hwloc_obj_t unit = NULL;
    while ((unit = hwloc_get_next_obj_by_type(topology->hwloc, HWLOC_OBJ_PU, unit))) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology->hwloc, HWLOC_OBJ_CORE, unit);
        topology->lanes[topology->lane_count++] = (sleet_lane){
            .cpu = (int)unit->os_index,
            .core = core ? (int)core->logical_index : -1,
            .numa_node = hwloc_bitmap_first(unit->nodeset),
        };
    }
    return true;
}

void sleet_topology_place(const sleet_topology *topology, void *pages, size_t size, int numa_node)
{
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology->hwloc, (unsigned)numa_node);
    /* A system call filter may kill the process for mbind, as systemd's ~@resources does. */
    if (node && hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_NUMANODE) > 1 &&
        prctl(PR_GET_SECCOMP) <= 0)
        hwloc_set_area_membind(topology->hwloc, pages, size, node->nodeset, HWLOC_MEMBIND_BIND,
                               HWLOC_MEMBIND_BYNODESET);
}

void sleet_topology_unload(sleet_topology *topology)
{
    if (!topology->hwloc)
        return;
    sleet_hold_forks();
    hwloc_topology_destroy(topology->hwloc);
    sleet_allow_forks();
    topology->hwloc = NULL;
}

#endif

static int keep_chosen(sleet_topology *topology, const char *cpus, sleet_error *error)
{
    sleet_cpus chosen = {0}, allowed = {0};
    sleet_scan_cpu_list(cpus, &chosen);
    size_t kept = 0;
    for (size_t i = 0; i < topology->lane_count; i++) {
        sleet_add_cpu(&allowed, topology->lanes[i].cpu);
        if (sleet_has_cpu(&chosen, topology->lanes[i].cpu))
            topology->lanes[kept++] = topology->lanes[i];
    }
    topology->lane_count = kept;
    if (kept == (size_t)CPU_COUNT_S(sizeof chosen.parts, chosen.parts))
        return 0;
    char list[128];
    sleet_spell_cpu_list(&allowed, list, sizeof list);
    return sleet_fail(error, SLEET_EINVAL,
                      "cpus=%.64s: expected CPUs that this process may use: %s", cpus, list);
}

int sleet_topology_load(sleet_topology *topology, const char *cpus, bool whole_host,
                        sleet_error *error)
{
    *topology = (sleet_topology){0};
    /* Not only the calling thread's CPUs: other threads will mint too. */
    if (!list_cpus(topology, whole_host))
        return sleet_fail_errno(error, "load", "the CPU topology");
    return cpus ? keep_chosen(topology, cpus, error) : 0;
}

void sleet_topology_free(sleet_topology *topology)
{
    sleet_topology_unload(topology);
    free(topology->lanes);
    topology->lanes = NULL;
}
