#include "segment/segment.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* hwloc's order keeps a node's CPUs together, so each lane is held against the earlier nodes'. */
static bool mixes_nodes(const sleet_topology *topology, size_t cpus_on_a_page)
{
    for (size_t i = 1; i < topology->lane_count; i++)
        for (const sleet_lane *lane = &topology->lanes[i], *other = topology->lanes;
             other < lane && other->numa_node != lane->numa_node; other++)
            if ((size_t)other->cpu / cpus_on_a_page == (size_t)lane->cpu / cpus_on_a_page)
                return true;
    return false;
}

size_t sleet_segment_plan(sleet_segment_header *header, const sleet_topology *topology)
{
    /* Lanes lie by CPU number, so that a call needs no table to find its own. They are spread just
     * far enough apart that no page has lanes of two NUMA nodes. */
    size_t page = page_size(), stride = sizeof(sleet_lane_state);
    while (stride < page && mixes_nodes(topology, page / stride))
        stride *= 2;

    memcpy(header->magic, SLEET_SEGMENT_MAGIC, sizeof header->magic);
    header->version = SLEET_SEGMENT_VERSION;
    header->cpu_limit = topology->cpu_limit;
    header->lane_count = (uint32_t)topology->lane_count;
    header->stride = (uint32_t)stride;
    header->lanes_offset = (sleet_segment_start_size(header) + page - 1) / page * page;
    header->table_offset = header->lanes_offset + stride * topology->cpu_limit;
    return header->table_offset + topology->lane_count * sizeof(sleet_lane);
}

void sleet_segment_view(const sleet_segment *segment, sleet_lanes *lanes)
{
    const sleet_segment_header *header = &segment->start->header;
    lanes->first = (char *)segment->start + header->lanes_offset;
    lanes->stride = header->stride;
    lanes->cpu_limit = header->cpu_limit;
    lanes->shared = &segment->start->shared;
    lanes->streams = segment->start->streams;
    lanes->stream_count = header->stream_count;
}

void sleet_segment_place(void *start, const sleet_segment_header *header,
                         const sleet_topology *topology)
{
    size_t page = page_size();
    for (size_t i = 0; i < topology->lane_count; i++) {
        size_t offset = header->lanes_offset + (size_t)topology->lanes[i].cpu * header->stride;
        sleet_topology_place(topology, (char *)start + offset / page * page, page,
                             topology->lanes[i].numa_node);
    }
}

void sleet_segment_init(sleet_segment_start *start, const sleet_segment_header *header,
                        const sleet_topology *topology)
{
    start->header = *header;
    start->shared.lane.word = SLEET_WORD_UNUSED;
    for (uint32_t i = 0; i < header->stream_count; i++)
        start->streams[i].word = SLEET_WORD_UNUSED;
    sleet_lanes lanes;
    sleet_segment_view(&(sleet_segment){.start = start}, &lanes);

    for (uint32_t cpu = 0; cpu < lanes.cpu_limit; cpu++)
        sleet_lane_of(&lanes, cpu)->word = SLEET_WORD_NO_LANE;
    for (uint32_t sub_id = 0; sub_id < header->lane_count; sub_id++)
        *sleet_lane_of(&lanes, (uint32_t)topology->lanes[sub_id].cpu) =
            (sleet_lane_state){.word = SLEET_WORD_UNUSED, .sub_id = sub_id};
    memcpy((char *)start + header->table_offset, topology->lanes,
           header->lane_count * sizeof(sleet_lane));
}

void *sleet_map_wiped_on_fork(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_WIPEONFORK);
    return pages;
}

int sleet_segment_map_private(sleet_segment *segment, sleet_segment_header header,
                              const sleet_topology *topology, sleet_error *error)
{
    size_t size = sleet_segment_plan(&header, topology);
    *segment = (sleet_segment){.size = size, .member = 1};
    segment->start = sleet_map_wiped_on_fork(size);
    if (!segment->start)
        return sleet_fail_errno(error, "allocate", "the lanes");
    sleet_segment_place(segment->start, &header, topology);
    sleet_segment_init(segment->start, &header, topology);
    return 0;
}

void sleet_segment_blank_view(const sleet_segment *segment)
{
    /* In two steps: a mapping with MAP_FIXED that failed could leave a hole. */
    size_t size = segment->size;
    void *blank = segment->view ? sleet_map_wiped_on_fork(size) : NULL;
    if (blank &&
        mremap(blank, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, segment->view) == MAP_FAILED)
        munmap(blank, size);
}

void sleet_segment_leave(sleet_segment *segment)
{
    if (segment->path)
        sleet_handle_close(&segment->file);
    if (segment->lock)
        munmap(segment->lock, 1);
    segment->lock = NULL;
}

void sleet_segment_unmap(sleet_segment *segment)
{
    sleet_segment_leave(segment);
    if (segment->view)
        munmap(segment->view, segment->size);
    if (segment->start)
        munmap(segment->start, segment->size);
    segment->view = segment->start = NULL;
}
