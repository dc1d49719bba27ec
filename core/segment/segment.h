/* A process's mapping of a segment: private memory here, a file in shared.h. */
#ifndef SLEET_SEGMENT_H
#define SLEET_SEGMENT_H

#include "base/handle.h"
#include "lanes/topology.h"
#include "segment/format.h"

typedef struct {
    sleet_segment_start *start; /* or NULL */
    sleet_segment_start *view;  /* of a file: a second mapping, in which callers find the streams */
    size_t size;
    uint64_t member;   /* this generator's number, which no other member has had */
    const char *path;  /* NULL if it is private */
    int64_t waited_ns; /* to map it, which counts against `open_timeout` */
    void *lock;        /* see members.c */
    sleet_handle file; /* if it has a path: for asking about the other members' locks */
} sleet_segment;

/* Sets the header's first fields but uses_counter and uses_rseq, by its stream_count. Returns the
 * segment's size. */
size_t sleet_segment_plan(sleet_segment_header *header, const sleet_topology *topology);

/* Asks for each lane's page of untouched memory to come from its CPU's NUMA node. */
void sleet_segment_place(void *start, const sleet_segment_header *header,
                         const sleet_topology *topology);

/* Lays a planned segment out in zeroed memory. */
void sleet_segment_init(sleet_segment_start *start, const sleet_segment_header *header,
                        const sleet_topology *topology);

/* `header` has uses_counter, uses_rseq and stream_count set. A forked child finds the segment
 * zeroed. */
int sleet_segment_map_private(sleet_segment *segment, sleet_segment_header header,
                              const sleet_topology *topology, sleet_error *error);

/* Memory that the kernel zeroes in a child, even after _Fork or a bare clone, which run no fork
 * handlers. Where it cannot, a handler has to. NULL with errno set. */
void *sleet_map_wiped_on_fork(size_t size);

/* Points `lanes` at the segment's. */
void sleet_segment_view(const sleet_segment *segment, sleet_lanes *lanes);

/* Puts zeroed memory in the place of the view, so that this process's streams fail their quick path
 * as a forked child's do, while the other members' go on. */
void sleet_segment_blank_view(const sleet_segment *segment);

/* Ends the membership, and keeps the memory. */
void sleet_segment_leave(sleet_segment *segment);

void sleet_segment_unmap(sleet_segment *segment);

#endif
