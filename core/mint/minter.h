/* A generator as minting sees it. It is the first member of struct sleet. Once it is open, only
 * `life` and `serial` change. */
#ifndef SLEET_MINTER_H
#define SLEET_MINTER_H

#include "base/system_clock.h"
#include "options/options.h"
#include "segment/format.h"

/* Why a call of this process was refused, where the code does not say it. See refusal.h. */
typedef struct {
    uint64_t cause;
    uint64_t given;           /* the caller's time or ID */
    uint64_t ahead_ms;        /* of the generator's clock */
    uint64_t registry_errors; /* until then, to tell which of the two errors is the last */
} sleet_refusal;

/* What a forked child finds zeroed. */
typedef struct {
    uint64_t attached; /* 1 in the process that may use the generator as it is */
    /* With clock=manual. */
    uint64_t word;
    uint64_t tick; /* plus one; 0 before any time is given */
    sleet_refusal refusal;
    _Atomic unsigned keeper_users; /* calls that a shutdown has to wait for */
} sleet_process_state;

/* Set in `life` by a shutdown, and in `serial` too, so that no thread's cache matches it. */
#define SLEET_SHUT_DOWN (UINT64_C(1) << 62)
/* Set in `life` before the first ID is minted on any CPU's lane. */
#define SLEET_LANES_USED UINT64_C(1)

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
    uint64_t life;
    /* Where callers find lanes.streams: the same place, or with `share` a second mapping of it that
     * a shutdown can take away from this process alone. */
    sleet_lane_state *callers_streams;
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

/* Relaxed: a call that a shutdown overlaps may succeed. */
SLEET_INLINE uint64_t sleet_serial(const sleet_minter *minter)
{
    return __atomic_load_n(&minter->serial, __ATOMIC_RELAXED);
}

static inline bool sleet_is_shut_down(const sleet_minter *minter)
{
    return sleet_arch_load(&minter->life) & SLEET_SHUT_DOWN;
}

/* Whether this is a child's copy of a generator that cannot be shared. */
static inline bool sleet_has_forked(const sleet_minter *minter)
{
    return !sleet_arch_load(&minter->process->attached) && !minter->attach;
}

/* Sets one of the flags of `life`, and returns those that were set before. They share one word, so
 * of a lane's first use and a shutdown, the later always sees the earlier. */
static inline uint64_t sleet_note_in_life(sleet_minter *minter, uint64_t flag)
{
    uint64_t life;
    do
        life = sleet_arch_load(&minter->life);
    while (!(life & flag) && !sleet_arch_cas(&minter->life, life, life | flag));
    return life;
}

/* The functions of a cold call lie together, on one page. */
#define SLEET_HOT __attribute__((section(".text.hot.sleet")))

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
