/* A generator as minting sees it. It is the first member of struct sleet. Once it is open, only
 * `is_shut_down` changes, and `serial` in a forked child. */
#ifndef SLEET_MINTER_H
#define SLEET_MINTER_H

#include "base/system_clock.h"
#include "options/options.h"
#include "segment/format.h"

/* Why a call of this process was refused, where the code does not say it. See wait.h. */
typedef struct {
    uint64_t cause;
    uint64_t given;           /* the caller's time or ID */
    uint64_t ahead_ms;        /* of the generator's clock */
    uint64_t registry_errors; /* until then, to tell which of the two errors is the last */
} sleet_refusal;

/* What a forked child finds zeroed. */
typedef struct {
    struct sleet_process_line line;
    uint64_t attached; /* 1 in the process that may use the generator as it is */
    /* With clock=manual. */
    uint64_t word;
    uint64_t tick; /* plus one; 0 before any time is given */
    sleet_refusal refusal;
    _Atomic unsigned keeper_users; /* calls that a shutdown has to wait for */
} sleet_process_state;

typedef struct sleet_minter {
    /* Of the threads' caches from the thread pointer; 0 if sleet_thread_cache_find has to tell. */
    uintptr_t cache_offset;
    bool uses_counter;
    bool has_cpu_register;
    bool takes_runs;
    sleet_lanes lanes;

    int64_t epoch_ns;
    int64_t tick_ns;
    uint64_t tick_reciprocal; /* UINT64_MAX / tick_ns */
    uint64_t start_above;     /* every ID of this generator exceeds it */
    uint64_t serial;          /* for the process's line; 0 if it has no thread caches */
    unsigned static_cache;    /* its threads', or SLEET_STATIC_CACHES */
    unsigned cache_index;     /* otherwise, among those that are allocated */
    bool owns_static_cache;   /* until it is shut down */
    uint64_t is_shut_down;
    const sleet_latch *latch;     /* NULL with clock=manual */
    sleet_process_state *process; /* NULL for the result of sleet_inspect */
    const sleet_options *options;
    /* With `share`: makes a forked child a member. */
    int (*attach)(struct sleet_minter *minter);
} sleet_minter;

SLEET_INLINE sleet_minter *sleet_minter_of(sleet *gen)
{
    return (sleet_minter *)gen;
}

static inline bool sleet_is_shut_down(const sleet_minter *minter)
{
    return sleet_arch_load(&minter->is_shut_down);
}

/* Whether this is a child's copy of a generator that cannot be shared. */
static inline bool sleet_has_forked(const sleet_minter *minter)
{
    return !sleet_arch_load(&minter->process->attached) && !minter->attach;
}

/* The functions of a cold call lie together, on one page. */
#define SLEET_HOT __attribute__((section(".text.hot.sleet")))

/* The counter is the dearest part of a call, so it is read once and handed on. With the kernel's
 * clock, time since boot stands in for it. */
typedef struct {
    uint32_t cpu;
    uint64_t count;
} sleet_reading;

SLEET_INLINE uint64_t sleet_read_count(const sleet_minter *minter)
{
    return SLEET_LIKELY(minter->uses_counter) ? sleet_arch_counter() : (uint64_t)sleet_boot_ns();
}

SLEET_INLINE uint32_t sleet_read_own_cpu(const sleet_minter *minter)
{
    return SLEET_LIKELY(minter->has_cpu_register) ? (uint32_t)sleet_read_cpu() : sleet_arch_cpu();
}

SLEET_INLINE sleet_reading sleet_read_here(const sleet_minter *minter)
{
    uint32_t cpu = sleet_read_own_cpu(minter);
    return (sleet_reading){cpu, sleet_read_count(minter)};
}

#endif
