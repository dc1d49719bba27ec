/* Which CPUs get a lane, in what order, and on which NUMA node. The standalone build has no hwloc:
 * its lanes are in the order of the CPUs' numbers, and it knows no cores or nodes. */
#ifndef SLEET_TOPOLOGY_H
#define SLEET_TOPOLOGY_H

#include <sleet.h>
#include <stdbool.h>

typedef struct {
    struct hwloc_topology *hwloc; /* NULL once unloaded */
    sleet_lane *lanes;            /* by sub-ID */
    size_t lane_count;
    uint32_t cpu_limit; /* above the number of every CPU of the host, with a lane or not */
} sleet_topology;

/* `cpus` is a list, or NULL for all: those of the whole host, or those that the process's cgroup
 * allows. Free it even on failure. */
int sleet_topology_load(sleet_topology *topology, const char *cpus, bool whole_host,
                        sleet_error *error);

/* Asks for untouched pages to come from a node. Only speed depends on it, so it cannot fail. */
void sleet_topology_place(const sleet_topology *topology, void *pages, size_t size, int numa_node);

/* Frees hwloc's memory and keeps the lanes. */
void sleet_topology_unload(sleet_topology *topology);

void sleet_topology_free(sleet_topology *topology);

#endif
