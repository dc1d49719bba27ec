/* The rule by which a lane's word advances. Inline, because the first call of every tick runs it.
 */
#ifndef SLEET_ADVANCE_H
#define SLEET_ADVANCE_H

#include "lanes/lanes.h"

/* What the clock and the fence allow a call. */
typedef struct {
    uint64_t tick; /* the clock's: above the floor, and at most the mark */
    uint64_t mark;
    uint64_t node; /* the datacenter and the first machine ID, in their places */
} sleet_permit;

/* Slots of one block, now the caller's. */
typedef struct {
    uint64_t base; /* the ID of the tick's slot 0 */
    uint64_t slot;
    uint64_t count;
    uint64_t last; /* the ID of the last of them */
} sleet_run;

typedef enum {
    SLEET_TAKEN,
    SLEET_FENCED,       /* for callers that get no permit */
    SLEET_TICK_FULL,    /* run->base tells which */
    SLEET_PERMIT_STALE, /* another thread has passed the permit's mark, so there is a newer one */
    SLEET_LANES_FORKED
} sleet_outcome;

/* A borrowed block that no word has been raised to yet. */
typedef struct {
    uint64_t slot;
    uint64_t id; /* of that slot; 0 for no spare */
} sleet_spare;

/* Takes the next spare of *tick, which starts at `base`, or else raises *tick to a later one that
 * another thread has borrowed in. False if the tick has no spare left that could exceed `above`. */
bool sleet_borrow(const sleet_lanes *lanes, sleet_cell *cell, uint64_t base, uint64_t above,
                  uint64_t *tick, sleet_spare *spare);

SLEET_INLINE uint64_t sleet_larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The slot that follows `word` in the tick that starts at `base`, if the lane has one. */
SLEET_INLINE uint64_t sleet_next_slot(const sleet_geometry *geometry, const sleet_cell *cell,
                                      uint64_t word, uint64_t base)
{
    if (word < base)
        return cell->own_slot;
    uint64_t slot = sleet_offset_slot(geometry, word - base) + 1;
    return slot & geometry->block_mask && slot < geometry->range ? slot : SLEET_NO_SLOT;
}

SLEET_INLINE bool sleet_commit(const sleet_lanes *lanes, uint32_t cpu, sleet_cell *cell,
                               uint64_t word, uint64_t id)
{
    if (lanes->rseq && cell != &lanes->shared->common)
        return sleet_arch_rseq_swap(lanes->rseq_area, cpu, &cell->word, word, id);
    return sleet_arch_swap(&cell->word, word, id);
}

/* Takes 1 to `wanted` slots whose IDs exceed `above`. The tick of `above` must have been reached:
 * by the clock, or by an ID of this generator.
 *
 * The thread may be preempted or moved between any two lines. Each turn starts afresh from the word
 * as it is then, and ends in one swap that raises it. */
SLEET_INLINE sleet_outcome sleet_lanes_take(const sleet_lanes *lanes, const sleet_permit *permit,
                                            uint64_t above, uint64_t wanted, sleet_run *run)
{
    const sleet_geometry *geometry = &lanes->geometry;
    uint64_t tick = sleet_larger(permit->tick, above >> geometry->time_shift);
    sleet_spare spare = {0};
    for (;;) {
        /* A thread that has given up its rseq area is on no CPU that has a lane. */
        uint32_t cpu = lanes->rseq ? sleet_arch_rseq_cpu(lanes->rseq_area) : sleet_arch_cpu();
        sleet_cell *home = sleet_cell_of(lanes, cpu);
        bool common = geometry->strict || home == &lanes->shared->absent;
        sleet_cell *cell = common ? &lanes->shared->common : home;
        uint64_t word = sleet_arch_load(&cell->word);
        if (SLEET_UNLIKELY(word == SLEET_WORD_FORKED))
            return SLEET_LANES_FORKED;

        tick = sleet_larger(tick, word >> geometry->time_shift);
        if (SLEET_UNLIKELY(tick > permit->mark))
            return SLEET_PERMIT_STALE;
        uint64_t base = run->base = tick << geometry->time_shift | permit->node;

        uint64_t slot = sleet_next_slot(geometry, cell, word, base);
        if (SLEET_UNLIKELY(slot == SLEET_NO_SLOT ||
                           base + sleet_slot_offset(geometry, slot) <= above)) {
            /* A spare is dropped once its tick is over, or the lane has moved past it. */
            if (spare.id <= sleet_larger(base, sleet_larger(word, above))) {
                if (sleet_borrow(lanes, cell, base, above, &tick, &spare))
                    continue;
                return SLEET_TICK_FULL;
            }
            slot = spare.slot;
        }

        uint64_t left = geometry->block - (slot & geometry->block_mask);
        run->slot = slot;
        run->count = wanted < left ? wanted : left;
        run->last = base + sleet_slot_offset(geometry, slot + run->count - 1);
        if (SLEET_LIKELY(sleet_commit(lanes, cpu, cell, word, run->last)))
            return SLEET_TAKEN;
    }
}

#endif
