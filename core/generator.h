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
    SLEET_PATH_NONE, /* no counter to read, or nothing to mint from */
    SLEET_PATH_RSEQ,
    SLEET_PATH_CAS,
    SLEET_PATH_STRICT
} sleet_path;

struct sleet { /* NOLINT(clang-analyzer-optin.performance.Padding): ordered by who writes */
    /* Read by every call. Only clock.snapshot ever changes. */
    _Alignas(128) sleet_path path;
    uint32_t serial;    /* 0 for the result of sleet_inspect */
    size_t seat_offset; /* in bytes, into sleet_seats */
    sleet_lanes lanes;
    sleet_clock clock;

    _Alignas(128) sleet_keeper keeper;
    sleet_keeper_thread thread;
    atomic_flag maintaining;
    sleet_registry registry;
    sleet_topology topology;
    bool uses_counter;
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

#endif
