/* The lanes: one word for each CPU. advance.h has the rule by which a word advances.
 *
 * One word for all threads would have every core fight over its cache line. So each CPU has its
 * own, and the slots of a tick are shared out beforehand. A word holds the last ID minted on its
 * lane, which packs the tick and the slot, and it only ever rises. */
#ifndef SLEET_LANES_H
#define SLEET_LANES_H

#include <arch.h>

#include "lanes/geometry.h"

/* No ID is any of these: tick 0 is never minted in. */
#define SLEET_WORD_FORKED UINT64_C(0)
#define SLEET_WORD_UNUSED UINT64_C(1)
#define SLEET_WORD_CLOSED UINT64_MAX

#define SLEET_NO_SLOT UINT64_MAX

/* 128 bytes, as cores fetch cache lines in pairs. */
typedef struct {
    _Alignas(128) uint64_t word;
    uint64_t own_slot;         /* where a fresh tick starts, or SLEET_NO_SLOT */
    uint64_t checked_scale_ns; /* boot_ns of the scale by which this CPU's counter was seen right */
    /* Apart, so that reading the statistics leaves the word's line with its CPU. */
    _Alignas(64) uint64_t borrows;
    uint64_t waits;
} sleet_cell;

/* The cells that belong to no one CPU. */
typedef struct {
    sleet_cell absent; /* stands for every CPU without a lane; its word is SLEET_WORD_CLOSED */
    sleet_cell common; /* the strict word, or else the guests'; always takes the locked swap */
    sleet_cell spare;  /* a tick, and below it how many of that tick's spares are taken */
} sleet_shared_cells;

typedef struct {
    sleet_cell **by_cpu;
    uint32_t cpu_limit; /* the length of by_cpu */
    bool rseq;
    ptrdiff_t rseq_area;
    sleet_geometry geometry;
    sleet_shared_cells *shared; /* the start of the mapping that holds all cells */
    size_t mapped_size;
} sleet_lanes;

SLEET_INLINE sleet_cell *sleet_cell_of(const sleet_lanes *lanes, uint32_t cpu)
{
    return SLEET_LIKELY(cpu < lanes->cpu_limit) ? lanes->by_cpu[cpu] : &lanes->shared->absent;
}

SLEET_INLINE bool sleet_lanes_are_forked(const sleet_lanes *lanes)
{
    return sleet_arch_load(&lanes->shared->absent.word) == SLEET_WORD_FORKED;
}

#endif
