/* How a tick's slots are cut into blocks, and which ID each slot is. Pure arithmetic. */
#ifndef SLEET_GEOMETRY_H
#define SLEET_GEOMETRY_H

#include "ids/layout.h"

typedef struct {
    /* Within a block, the ID after `id` is `id + step` as long as that has a bit of `step_mask`
     * set. Where it has none, the block may have ended. */
    uint64_t step;
    uint64_t step_mask;

    unsigned time_shift;
    bool strict;         /* one block for all threads, and no spares */
    uint64_t range;      /* slots in a tick */
    uint64_t block;      /* a power of two, or the whole range */
    uint64_t block_mask; /* the bits of a slot that count within its block */
    uint64_t lanes;      /* CPUs and streams: each has a block of its own */
    uint64_t spares;

    /* Slots rise with IDs. With several machine IDs a slot spreads over the machine and the
     * sequence: slot / low_count goes to the higher field and slot % low_count to the lower.
     * low_count is 0 where a shift does the same. */
    uint64_t low_count;
    unsigned low_shift;
    unsigned high_shift;
} sleet_geometry;

/* `lanes` counts the streams too, and so is at least 2. Falls back to strict where the range has no
 * block for each and one to spare. */
sleet_geometry sleet_geometry_plan(const sleet_layout *layout, int64_t machines, size_t lanes,
                                   bool strict);

/* What a slot adds to its tick's first ID. */
SLEET_INLINE uint64_t sleet_slot_offset(const sleet_geometry *geometry, uint64_t slot)
{
    if (SLEET_LIKELY(!geometry->low_count))
        return slot << geometry->low_shift;
    return slot / geometry->low_count << geometry->high_shift | slot % geometry->low_count
                                                                    << geometry->low_shift;
}

SLEET_INLINE uint64_t sleet_offset_slot(const sleet_geometry *geometry, uint64_t offset)
{
    if (SLEET_LIKELY(!geometry->low_count))
        return offset >> geometry->low_shift;
    uint64_t high = offset >> geometry->high_shift;
    uint64_t low = (offset - (high << geometry->high_shift)) >> geometry->low_shift;
    return high * geometry->low_count + low;
}

/* Writes the IDs of `count` slots from `slot` on. `base` is the ID of the tick's slot 0. */
void sleet_geometry_fill(const sleet_geometry *geometry, uint64_t base, uint64_t slot, size_t count,
                         int64_t *ids);

#endif
