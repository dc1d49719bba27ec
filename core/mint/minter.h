/* A generator as minting sees it. It is the first member of struct sleet, and fixed once open. */
#ifndef SLEET_MINTER_H
#define SLEET_MINTER_H

#include "base/system_clock.h"
#include "options/options.h"
#include "segment/format.h"

/* What a forked child finds zeroed. */
typedef struct {
    uint64_t attached; /* 1 in the process that may use the generator as it is */
    /* With clock=manual. */
    uint64_t word;
    uint64_t tick; /* plus one; 0 before any time is given */
} sleet_process_state;

typedef struct sleet_minter {
    /* The quick paths read only the first cache line, up to the geometry's time_shift.
     *
     * So many CPUs can take the quickest path with each commit: all for the one that is in use, if
     * the clock is the counter and the threads' caches are at `cache_offset`. Otherwise 0. */
    _Alignas(128) uint16_t quick_cpus[SLEET_COMMITS];
    uint16_t rseq_cpus; /* the same for SLEET_BY_RSEQ, whichever the clock is */
    uint64_t serial;    /* no other generator of the process has it; 0 if it has no thread caches */
    ptrdiff_t cache_offset;
    sleet_lanes lanes;

    int64_t epoch_ns;
    int64_t tick_ns;
    uint64_t tick_reciprocal; /* UINT64_MAX / tick_ns */
    uint64_t start_above;     /* every ID of this generator exceeds it */
    unsigned cache_index;
    bool uses_counter;
    const sleet_latch *latch;     /* NULL with clock=manual */
    sleet_process_state *process; /* NULL for the result of sleet_inspect */
    const sleet_options *options;
    /* With `share`: makes a forked child a member. */
    int (*attach)(struct sleet_minter *minter);
} sleet_minter;
_Static_assert(offsetof(sleet_minter, lanes.geometry.strict) < 64, "one cache line");

SLEET_INLINE sleet_minter *sleet_minter_of(sleet *gen)
{
    return (sleet_minter *)gen;
}

/* The counter is the dearest part of a call, so it is read once and handed on. With the kernel's
 * clock, time since boot stands in for it. */
typedef struct {
    uint32_t cpu;
    uint64_t count;
} sleet_reading;

SLEET_INLINE sleet_reading sleet_read_here(const sleet_minter *minter)
{
    uint32_t cpu = sleet_arch_cpu();
    return (sleet_reading){cpu, SLEET_LIKELY(minter->uses_counter) ? sleet_arch_counter()
                                                                   : (uint64_t)sleet_boot_ns()};
}

#endif
