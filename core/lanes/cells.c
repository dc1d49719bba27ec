#include "lanes/cells.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

/* How many lanes from `first` on share a NUMA node. hwloc's order keeps a node's CPUs together. */
static size_t lanes_on_node(const sleet_topology *topology, size_t first)
{
    size_t end = first + 1;
    while (end < topology->lane_count &&
           topology->lanes[end].numa_node == topology->lanes[first].numa_node)
        end++;
    return end - first;
}

static int map_cells(sleet_lanes *lanes, const sleet_topology *topology, sleet_error *error)
{
    size_t size = whole_pages(sizeof *lanes->shared);
    for (size_t first = 0, count; first < topology->lane_count; first += count) {
        count = lanes_on_node(topology, first);
        size += whole_pages(count * sizeof(sleet_cell));
    }
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return sleet_fail_errno(error, "allocate", "the lanes");

    /* The kernel then zeroes the words in a child, even after _Fork or a bare clone, which run no
     * fork handlers. Where it cannot, the handler does. */
    madvise(pages, size, MADV_WIPEONFORK);
    lanes->shared = pages;
    lanes->mapped_size = size;
    return 0;
}

static void assign_cells(sleet_lanes *lanes, const sleet_topology *topology)
{
    sleet_shared_cells *shared = lanes->shared;
    shared->absent.word = SLEET_WORD_CLOSED;
    shared->common.word = SLEET_WORD_UNUSED;
    shared->common.own_slot = lanes->geometry.strict ? 0 : SLEET_NO_SLOT;
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++)
        lanes->by_cpu[cpu] = &shared->absent;

    sleet_cell *cells = (sleet_cell *)shared + whole_pages(sizeof *shared) / sizeof *cells;
    for (size_t first = 0, count; first < topology->lane_count; first += count) {
        count = lanes_on_node(topology, first);
        size_t size = whole_pages(count * sizeof *cells);
        sleet_topology_place(topology, cells, size, topology->lanes[first].numa_node);
        for (size_t i = 0; i < count; i++) {
            cells[i].word = SLEET_WORD_UNUSED;
            cells[i].own_slot = (first + i) * lanes->geometry.block;
            lanes->by_cpu[topology->lanes[first + i].cpu] = &cells[i];
        }
        cells += size / sizeof *cells;
    }
}

int sleet_cells_create(sleet_lanes *lanes, const sleet_topology *topology, sleet_error *error)
{
    int64_t highest_cpu = 0;
    for (size_t i = 0; i < topology->lane_count; i++)
        highest_cpu = sleet_max(highest_cpu, topology->lanes[i].cpu);
    lanes->cpu_limit = (uint32_t)highest_cpu + 1;
    lanes->by_cpu = calloc(lanes->cpu_limit, sizeof(sleet_cell *));
    if (!lanes->by_cpu)
        return sleet_fail_errno(error, "allocate", "the lanes");
    if (map_cells(lanes, topology, error) != 0)
        return SLEET_EIO;
    assign_cells(lanes, topology);
    return 0;
}

void sleet_cells_free(sleet_lanes *lanes)
{
    if (lanes->shared)
        munmap(lanes->shared, lanes->mapped_size);
    free(lanes->by_cpu);
}

void sleet_cells_wipe(const sleet_lanes *lanes)
{
    if (!sleet_lanes_are_forked(lanes))
        memset(lanes->shared, 0, lanes->mapped_size);
}

int64_t sleet_cells_last_tick(const sleet_lanes *lanes)
{
    int64_t highest = (int64_t)sleet_arch_load(&lanes->shared->common.word);
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++)
        if (lanes->by_cpu[cpu] != &lanes->shared->absent)
            highest = sleet_max(highest, (int64_t)sleet_arch_load(&lanes->by_cpu[cpu]->word));
    return highest >> lanes->geometry.time_shift;
}

void sleet_cells_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits)
{
    /* The whole mapping is cells; those that fill up a page stay zero. */
    const sleet_cell *cells = (const sleet_cell *)lanes->shared;
    *borrows = *waits = 0;
    for (size_t i = 0; i < lanes->mapped_size / sizeof *cells; i++) {
        *borrows += sleet_arch_load(&cells[i].borrows);
        *waits += sleet_arch_load(&cells[i].waits);
    }
}
