#include "lanes/geometry.h"

static int64_t floor2(uint64_t number)
{
    return number ? INT64_C(1) << (63 - __builtin_clzll(number)) : 0;
}

/* The lanes' own blocks take an eighth of the range, so that one busy thread gets most of it. They
 * take more to assure 16 IDs each, but never over three quarters. Stream 0 is left out of that
 * count: it has what would be the lowest spare, as long as another remains. */
static void cut_blocks(sleet_geometry *geometry)
{
    uint64_t range = geometry->range, counted = geometry->lanes - 1;
    uint64_t block = (uint64_t)sleet_min(sleet_max(16, floor2(range / (8 * counted))),
                                         floor2(3 * range / (4 * counted)));
    while (block && range / block <= geometry->lanes)
        block /= 2;
    geometry->strict = geometry->strict || block == 0;
    geometry->block = geometry->strict ? range : block;
    geometry->block_mask = geometry->strict ? UINT64_MAX : block - 1;
    geometry->spares = geometry->strict ? 0 : range / block - geometry->lanes;
}

sleet_geometry sleet_geometry_plan(const sleet_layout *layout, int64_t machines, size_t lanes,
                                   bool strict)
{
    unsigned machine_shift = layout->shift[SLEET_FIELD_MACHINE];
    unsigned sequence_shift = layout->shift[SLEET_FIELD_SEQUENCE];
    uint64_t sequences = (uint64_t)layout->info.ids_per_tick;
    sleet_geometry geometry = {
        .strict = strict,
        .time_shift = layout->shift[SLEET_FIELD_TIME],
        .range = sequences * (uint64_t)machines,
        .lanes = lanes,
        .low_shift = sequence_shift,
    };
    cut_blocks(&geometry);

    /* The mask stops at the end of the sequence too: a block larger than that need not be aligned
     * in the machine field. */
    geometry.step = UINT64_C(1) << sequence_shift;
    geometry.step_mask = (geometry.block_mask & (sequences - 1)) << sequence_shift;

    if (machines == 1 || machine_shift == sequence_shift + layout->bits[SLEET_FIELD_SEQUENCE])
        return geometry;
    if (machine_shift > sequence_shift) {
        geometry.low_count = sequences;
        geometry.high_shift = machine_shift;
        return geometry;
    }
    geometry.low_count = (uint64_t)machines;
    geometry.low_shift = machine_shift;
    geometry.high_shift = sequence_shift;
    geometry.step_mask = 0; /* the machine turns fastest, so there is no one step */
    return geometry;
}

void sleet_geometry_fill(const sleet_geometry *geometry, uint64_t base, uint64_t slot, size_t count,
                         int64_t *ids)
{
    size_t done = 0;
    if (!geometry->low_count) {
        /* A batch's cost is its stores, and at -O2 compilers leave this loop scalar. */
        typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
        uint64_t step = geometry->step, first = base + slot * step;
        pair low = {first, first + step}, high = low + 2 * step;
        for (; done + 4 <= count; done += 4, low += 4 * step, high += 4 * step) {
            *(pair *)(ids + done) = low;
            *(pair *)(ids + done + 2) = high;
        }
    }
    for (; done < count; done++)
        ids[done] = (int64_t)(base + sleet_slot_offset(geometry, slot + done));
}
