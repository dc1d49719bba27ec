/* Where the streams lie among the lanes, and what their lines tell the quick path. */
#ifndef SLEET_STREAMS_H
#define SLEET_STREAMS_H

#include <sleet_inline.h>

#include "lanes/lanes.h"

/* The same line as SLEET_LINE_FORMAT, but its counts are nanoseconds since boot. */
enum { SLEET_LINE_FORMAT_KERNEL = 2 };

#define SLEET_SAME_PLACE(field) \
    (offsetof(sleet_stream, field) == offsetof(sleet_lane_state, scale.field))
_Static_assert(SLEET_SAME_PLACE(limit) && SLEET_SAME_PLACE(tick) && SLEET_SAME_PLACE(count) &&
                   SLEET_SAME_PLACE(span) && SLEET_SAME_PLACE(ticks_per_count) &&
                   SLEET_SAME_PLACE(shape) && SLEET_SAME_PLACE(checksum),
               "a stream's line is a lane's");

/* Once `lanes` has its geometry and points at a segment with `count` streams. */
void sleet_streams_plan(sleet_lanes *lanes, uint32_t count, bool uses_counter);

/* How many different streams the keys give. */
static inline uint32_t sleet_streams_in_use(const sleet_lanes *lanes)
{
    return lanes->stream_count ? lanes->stream_count : 1;
}

/* Whether the quick path would work at `count`, if only the word's block had room. */
static inline bool sleet_stream_has_scale(const sleet_lanes *lanes, const sleet_lane_state *stream,
                                          uint64_t count)
{
    /* It tries a word that has to enter a new tick; or, with no block, one that never has to. */
    uint64_t word = sleet_arch_load(&stream->scale.limit)
                        ? SLEET_WORD_UNUSED
                        : UINT64_MAX << lanes->geometry.time_shift;
    return sleet_line_next((const sleet_stream *)stream, sleet_arch_load, word, lanes->stream_shape,
                           count);
}

/* Where a stream starts a fresh tick, or SLEET_NO_SLOT if it has to borrow. */
static inline uint64_t sleet_stream_first_slot(const sleet_lanes *lanes,
                                               const sleet_lane_state *stream)
{
    const sleet_geometry *geometry = &lanes->geometry;
    if (stream == &lanes->shared->lane)
        return geometry->strict ? 0 : SLEET_NO_SLOT;
    uint64_t index = (uint64_t)(stream - lanes->streams);
    return (geometry->lanes - lanes->stream_count + index) * geometry->block;
}

#endif
