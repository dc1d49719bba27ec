#include "lanes/topology.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "base/cpu_list.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/fork.h"

static int list_lanes(sleet_topology *topology, hwloc_const_cpuset_t served, sleet_error *error)
{
    int count = hwloc_bitmap_weight(served);
    int last = hwloc_bitmap_last(hwloc_topology_get_complete_cpuset(topology->hwloc));
    if (count < 1 || last > SLEET_CPU_NUMBER_MAX)
        return sleet_fail(error, SLEET_EIO, "hwloc finds no usable set of CPUs");
    topology->cpu_limit = (uint32_t)last + 1;
    topology->lanes = calloc((size_t)count, sizeof *topology->lanes);
    if (!topology->lanes)
        return sleet_fail_errno(error, "allocate", "the lanes");

    hwloc_obj_t unit = NULL;
    while ((unit = hwloc_get_next_obj_by_type(topology->hwloc, HWLOC_OBJ_PU, unit))) {
        if (!hwloc_bitmap_isset(served, unit->os_index))
            continue;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology->hwloc, HWLOC_OBJ_CORE, unit);
        topology->lanes[topology->lane_count++] = (sleet_lane){
            .cpu = (int)unit->os_index,
            .core = core ? (int)core->logical_index : -1,
            .numa_node = hwloc_bitmap_first(unit->nodeset),
        };
    }
    return 0;
}

static int list_chosen_lanes(sleet_topology *topology, const char *cpus,
                             hwloc_const_cpuset_t allowed, sleet_error *error)
{
    int status;
    hwloc_bitmap_t chosen = hwloc_bitmap_alloc();
    if (!chosen || !sleet_scan_cpu_list(cpus, chosen)) {
        status = sleet_fail_errno(error, "allocate", "a set of CPUs");
    } else if (!hwloc_bitmap_isincluded(chosen, allowed)) {
        char list[128];
        hwloc_bitmap_list_snprintf(list, sizeof list, allowed);
        status = sleet_fail(error, SLEET_EINVAL,
                            "cpus=%.64s: expected CPUs that this process may use: %s", cpus, list);
    } else {
        status = list_lanes(topology, chosen, error);
    }
    hwloc_bitmap_free(chosen);
    return status;
}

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

int sleet_topology_load(sleet_topology *topology, const char *cpus, bool whole_host,
                        sleet_error *error)
{
    *topology = (sleet_topology){0};
    if (!load(&topology->hwloc, whole_host))
        return sleet_fail_errno(error, "load", "the CPU topology");

    /* Not the calling thread's CPUs: other threads will mint too. */
    hwloc_const_cpuset_t allowed = hwloc_topology_get_topology_cpuset(topology->hwloc);
    return cpus ? list_chosen_lanes(topology, cpus, allowed, error)
                : list_lanes(topology, allowed, error);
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

void sleet_topology_free(sleet_topology *topology)
{
    sleet_topology_unload(topology);
    free(topology->lanes);
    topology->lanes = NULL;
}
