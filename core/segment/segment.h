/* A process's mapping of a segment: private memory here, a file in shared.h. */
#ifndef SLEET_SEGMENT_H
#define SLEET_SEGMENT_H

#include "base/handle.h"
#include "lanes/topology.h"
#include "segment/format.h"

typedef struct {
    sleet_segment_start *start; /* or NULL */
    size_t size;
    char *home;        /* the end of the address space that the generator has reserved for it */
    size_t room;       /* how much of that is still reserved */
    uint64_t member;   /* this generator's number, which no other member has had */
    const char *path;  /* NULL if it is private */
    int64_t waited_ns; /* to map it, which counts against `open_timeout` */
    void *lock;        /* see members.c */
    sleet_handle file; /* if it has a path: for asking about the other members' locks */
} sleet_segment;

/* Sets the header's first fields but uses_counter and stream_count. */
void sleet_segment_plan(sleet_segment_header *header, const sleet_topology *topology);

size_t sleet_segment_size(const sleet_segment_header *header);

/* Asks for each lane's page of untouched memory to come from its CPU's NUMA node. */
void sleet_segment_place(void *start, const sleet_segment_header *header,
                         const sleet_topology *topology);

/* Lays a planned segment out in zeroed memory. */
void sleet_segment_init(sleet_segment_start *start, const sleet_segment_header *header,
                        const sleet_topology *topology);

/* `header` has uses_counter and stream_count set. A forked child finds the segment
 * zeroed. */
int sleet_segment_map_private(sleet_segment *segment, sleet_segment_header header,
                              const sleet_topology *topology, sleet_error *error);

/* Maps a file, or with -1 fresh memory, where callers look for the lanes: so that it ends at
 * `home`, if there is room. That replaces any earlier mapping. False with errno set. */
bool sleet_segment_map_at_home(sleet_segment *segment, int file);

/* All but their geometry and shape. */
sleet_lanes sleet_segment_lanes(const sleet_segment *segment);

/* Ends the membership, and keeps the memory. */
void sleet_segment_leave(sleet_segment *segment);

void sleet_segment_unmap(sleet_segment *segment);

#endif
