#include "lanes/advance.h"

#include "base/probes.h"

bool sleet_borrow(const sleet_lanes *lanes, sleet_cell *cell, uint64_t base, uint64_t above,
                  uint64_t *tick, sleet_spare *spare)
{
    const sleet_geometry *geometry = &lanes->geometry;
    if (base + sleet_slot_offset(geometry, geometry->range - 1) <= above)
        return false;

    uint64_t *spare_word = &lanes->shared->spare.word;
    uint64_t none_taken = *tick << geometry->time_shift;
    uint64_t word, taken;
    do {
        word = sleet_arch_load(spare_word);
        if (word >> geometry->time_shift > *tick) {
            *tick = word >> geometry->time_shift;
            return true;
        }
        taken = sleet_larger(word, none_taken) - none_taken;
        if (taken == geometry->spares)
            return false;
    } while (!sleet_arch_swap(spare_word, word, none_taken + taken + 1));

    spare->slot = (geometry->lanes + taken) * geometry->block;
    spare->id = base + sleet_slot_offset(geometry, spare->slot);
    sleet_arch_increment(&cell->borrows);
    SLEET_PROBE(borrow, *tick, spare->slot);
    return true;
}
