#include "segment/segment.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void sleet_segment_plan(sleet_segment_header *header, const sleet_topology *topology)
{
    memcpy(header->magic, SLEET_SEGMENT_MAGIC, sizeof header->magic);
    header->version = SLEET_SEGMENT_VERSION;
    header->cpu_limit = topology->cpu_limit;
    header->lane_count = (uint32_t)topology->lane_count;
}

size_t sleet_segment_size(const sleet_segment_header *header)
{
    size_t page = page_size();
    size_t size = sleet_segment_table_offset(header) + header->lane_count * sizeof(sleet_lane) +
                  (size_t)header->cpu_limit * SLEET_PAGE;
    return (size + page - 1) / page * page;
}

static sleet_lanes lanes_in(sleet_segment_start *start, const sleet_segment_header *header)
{
    return (sleet_lanes){.end = (char *)start + sleet_segment_size(header),
                         .cpu_limit = header->cpu_limit,
                         .stream_count = header->stream_count,
                         .shared = &start->shared,
                         .streams = start->streams};
}

sleet_lanes sleet_segment_lanes(const sleet_segment *segment)
{
    return lanes_in(segment->start, &segment->start->header);
}

void sleet_segment_place(void *start, const sleet_segment_header *header,
                         const sleet_topology *topology)
{
    size_t page = page_size();
    sleet_lanes lanes = lanes_in(start, header);
    for (size_t i = 0; i < topology->lane_count; i++) {
        char *lane = (char *)sleet_lane_of(&lanes, (uint32_t)topology->lanes[i].cpu);
        sleet_topology_place(topology, lane - (uintptr_t)lane % page, page,
                             topology->lanes[i].numa_node);
    }
}

void sleet_segment_init(sleet_segment_start *start, const sleet_segment_header *header,
                        const sleet_topology *topology)
{
    start->header = *header;
    sleet_lanes lanes = lanes_in(start, header);
    sleet_lane_state *state;
    for (uint32_t i = 0; (state = sleet_lanes_at(&lanes, i)); i++)
        state->line.word =
            sleet_is_cpus_lane(&lanes, state) ? SLEET_WORD_NO_LANE : SLEET_WORD_UNUSED;
    for (uint32_t sub_id = 0; sub_id < header->lane_count; sub_id++)
        *sleet_lane_of(&lanes, (uint32_t)topology->lanes[sub_id].cpu) =
            (sleet_lane_state){.line.word = SLEET_WORD_UNUSED, .sub_id = sub_id};
    memcpy((char *)start + sleet_segment_table_offset(header), topology->lanes,
           header->lane_count * sizeof(sleet_lane));
}

bool sleet_segment_map_at_home(sleet_segment *segment, int file)
{
    size_t size = segment->size;
    bool fits = size <= segment->room;
    int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED | MAP_POPULATE;
    void *pages = mmap(fits ? segment->home - size : NULL, size, PROT_READ | PROT_WRITE,
                       flags | (fits ? MAP_FIXED : 0), file, 0);
    if (pages == MAP_FAILED)
        return false;
    if (segment->start)
        munmap(segment->start, size);
    segment->start = pages;
    size_t unused = fits ? segment->room - size : segment->room;
    if (unused)
        munmap(segment->home - segment->room, unused);
    segment->room = 0;
    return true;
}

int sleet_segment_map_private(sleet_segment *segment, sleet_segment_header header,
                              const sleet_topology *topology, sleet_error *error)
{
    sleet_segment_plan(&header, topology);
    segment->size = sleet_segment_size(&header);
    segment->member = 1;
    if (!sleet_segment_map_at_home(segment, -1))
        return sleet_fail_errno(error, "allocate", "the lanes");
    madvise(segment->start, segment->size, MADV_WIPEONFORK);
    sleet_segment_place(segment->start, &header, topology);
    sleet_segment_init(segment->start, &header, topology);
    return 0;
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
    if (segment->start)
        munmap(segment->start, segment->size);
    segment->start = NULL;
}
