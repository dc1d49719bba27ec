/* A generator, and what each thread keeps for it. */
#ifndef SLEET_GENERATOR_H
#define SLEET_GENERATOR_H

#include <stdatomic.h>

#include "keeper/thread.h"
#include "lanes/cells.h"

/* The table is static thread-local storage, of which a library that is loaded with dlopen can count
 * on about a kilobyte. */
enum { SLEET_GENERATORS_MAX = 32 };

typedef struct {
    /* The counts from `count` up to `count + lasts` are no later than the tick of `last`. */
    uint64_t count;
    uint32_t lasts;
    uint32_t serial; /* of the generator that this is about */
    uint64_t last;   /* this thread's last ID */
} sleet_seat;

extern _Thread_local sleet_seat sleet_seats[SLEET_GENERATORS_MAX];

/* Which word the quick path advances, and how. */
typedef enum {

    SLEET_PATH_RSEQ,
    SLEET_PATH_CAS,
    SLEET_PATH_STRICT,
    SLEET_PATHS
} sleet_path;

struct sleet { /* NOLINT(clang-analyzer-optin.performance.Padding): ordered by who writes */
    /* Read by every call. Only clock.snapshot ever changes. */
    _Alignas(128)
        uint32_t cpus_on[SLEET_PATHS]; /* lanes.cpu_limit for `path` with the counter; else 0 */
    sleet_path path;
    bool uses_counter;
    uint32_t serial;    /* 0 for the result of sleet_inspect */
    size_t seat_offset; /* in bytes, into sleet_seats */
    sleet_lanes lanes;
    sleet_clock clock;

    _Alignas(128) sleet_keeper keeper;
    sleet_keeper_thread thread;
    atomic_flag maintaining;
    sleet_registry registry;
    sleet_topology topology;
    char clock_reason[128];
    const char *commit_reason;
    sleet_options options;
};

SLEET_INLINE sleet_seat *sleet_seat_of(const sleet *gen)
{
    return (sleet_seat *)((char *)sleet_seats + gen->seat_offset);
}

/* 0 if `gen` is open in this process and this thread may now read its clock, or else why not. */
int sleet_prepare_thread(sleet *gen);

/* Whether that has nothing left to do. */
SLEET_INLINE bool sleet_thread_is_prepared(const sleet *gen)
{
    return gen->serial && sleet_seat_of(gen)->serial == gen->serial && sleet_reader_is_enrolled() &&
           !sleet_lanes_are_forked(&gen->lanes);
}

/* The counter is the dearest part of a call, so it is read once and handed on. With the kernel's
 * clock, time since boot stands in for it. */
typedef struct {
    uint32_t cpu;
    uint64_t count;
} sleet_reading;

SLEET_INLINE sleet_reading sleet_read_here(const sleet *gen)
{
    uint32_t cpu = sleet_arch_cpu();
    return (sleet_reading){cpu, SLEET_LIKELY(gen->uses_counter) ? sleet_arch_counter()
                                                                : (uint64_t)sleet_boot_ns()};
}

/* The thread must be prepared. */
SLEET_INLINE void sleet_moment_of(const sleet *gen, sleet_reading here, sleet_moment *moment)
{
    sleet_cell *cell = sleet_cell_of(&gen->lanes, here.cpu);
    bool guest = cell == &gen->lanes.shared->absent;
    sleet_read_moment(&gen->clock, here.count, guest ? NULL : &cell->checked_scale_ns, moment);
}

#endif
