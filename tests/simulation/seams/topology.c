/* In the place of core/lanes/topology.c and core/base/affinity.c. */
#include "lanes/topology.h"

#include <stdlib.h>

#include "base/affinity.h"
#include "journal.h"
#include "scenario.h"
#include "tasks.h"

enum { LANES_ON_A_NODE = 48 };

int sleet_topology_load(sleet_topology *topology, const char *cpus, bool whole_host,
                        sleet_error *error)
{
    (void)error, (void)whole_host;
    size_t count = (size_t)scenario.lanes;
    *topology = (sleet_topology){
        .lanes = calloc(count, sizeof(sleet_lane)),
        .lane_count = count,
        .cpu_limit = (uint32_t)(scenario.first_cpu + scenario.lanes * scenario.cpu_stride)};
    REQUIRE(topology->lanes && !cpus, "no room for the lanes, or a list of CPUs");
    for (int i = 0; i < scenario.lanes; i++)
        topology->lanes[i] = (sleet_lane){(int)scenario_cpu_of_lane(i), i / 2, i / LANES_ON_A_NODE};
    return 0;
}

void sleet_topology_place(const sleet_topology *topology, void *pages, size_t size, int numa_node)
{
    (void)topology, (void)pages, (void)size, (void)numa_node;
}

void sleet_topology_unload(sleet_topology *topology)
{
    (void)topology;
}

void sleet_topology_free(sleet_topology *topology)
{
    free(topology->lanes);
    topology->lanes = NULL;
}

bool sleet_move_to_cpu(unsigned cpu)
{
    this_task->cpu = cpu;
    this_task->pinned = true;
    return true;
}
