#include "lanes/lanes.h"

#include "probes.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The slot that follows `word` in the tick that starts at `base`, if the lane has one. */
static uint64_t next_slot(const sleet_geometry *geometry, const sleet_cell *cell, uint64_t word,
                          uint64_t base)
{
    if (word < base)
        return cell->own_slot;
    uint64_t slot = sleet_offset_slot(geometry, word - base) + 1;
    return slot & geometry->block_mask && slot < geometry->range ? slot : SLEET_NO_SLOT;
}

/* A borrowed block that no word has been raised to yet. */
typedef struct {
    uint64_t slot;
    uint64_t id; /* of that slot; 0 for no spare */
} spare_block;

/* Takes the next spare of *tick, which starts at `base`, or else raises *tick to a later one that
 * another thread has borrowed in. False if the tick has no spare left that could exceed `above`. */
static bool borrow(const sleet_lanes *lanes, sleet_cell *cell, uint64_t base, uint64_t above,
                   uint64_t *tick, spare_block *spare)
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
        taken = larger(word, none_taken) - none_taken;
        if (taken == geometry->spares)
            return false;
    } while (!sleet_arch_swap(spare_word, word, none_taken + taken + 1));

    spare->slot = (geometry->lanes + taken) * geometry->block;
    spare->id = base + sleet_slot_offset(geometry, spare->slot);
    sleet_arch_increment(&cell->borrows);
    SLEET_PROBE(borrow, *tick, spare->slot);
    return true;
}

static bool commit(const sleet_lanes *lanes, uint32_t cpu, sleet_cell *cell, uint64_t word,
                   uint64_t id)
{
    if (lanes->rseq && cell != &lanes->shared->common)
        return sleet_arch_rseq_swap(lanes->rseq_area, cpu, &cell->word, word, id);
    return sleet_arch_swap(&cell->word, word, id);
}

/* The thread may be preempted or moved between any two lines. Each turn starts afresh from the word
 * as it is then, and ends in one swap that raises it. */
sleet_outcome sleet_lanes_take(const sleet_lanes *lanes, const sleet_permit *permit, uint64_t above,
                               uint64_t wanted, sleet_run *run)
{
    const sleet_geometry *geometry = &lanes->geometry;
    uint64_t tick = larger(permit->tick, above >> geometry->time_shift);
    spare_block spare = {0};
    for (;;) {
        uint32_t cpu = sleet_arch_cpu();
        sleet_cell *home = sleet_cell_of(lanes, cpu);
        bool common = geometry->strict || home == &lanes->shared->absent;
        sleet_cell *cell = common ? &lanes->shared->common : home;
        uint64_t word = sleet_arch_load(&cell->word);
        if (SLEET_UNLIKELY(word == SLEET_WORD_FORKED))
            return SLEET_LANES_FORKED;

        tick = larger(tick, word >> geometry->time_shift);
        if (SLEET_UNLIKELY(tick > permit->mark))
            return SLEET_PERMIT_STALE;
        uint64_t base = run->base = tick << geometry->time_shift | permit->node;

        uint64_t slot = next_slot(geometry, cell, word, base);
        if (SLEET_UNLIKELY(slot == SLEET_NO_SLOT ||
                           base + sleet_slot_offset(geometry, slot) <= above)) {
            /* A spare is dropped once its tick is over, or the lane has moved past it. */
            if (spare.id <= larger(base, larger(word, above))) {
                if (borrow(lanes, cell, base, above, &tick, &spare))
                    continue;
                return SLEET_TICK_FULL;
            }
            slot = spare.slot;
        }

        uint64_t left = geometry->block - (slot & geometry->block_mask);
        run->slot = slot;
        run->count = wanted < left ? wanted : left;
        run->last = base + sleet_slot_offset(geometry, slot + run->count - 1);
        if (SLEET_LIKELY(commit(lanes, cpu, cell, word, run->last)))
            return SLEET_TAKEN;
    }
}
