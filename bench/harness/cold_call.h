/* One call in a fresh tick, after other work has pushed the generator out of the cache.
 *
 * A turn is a call just before a tick ends, a read of some memory, and the call that is timed.
 * Thanks to the first call, a subject gains nothing from code that it shares with the one before
 * it. The two lie close, so that it is the read that empties the cache, and not the host. */
#ifndef BENCH_COLD_CALL_H
#define BENCH_COLD_CALL_H

#include "timer.h"
#include "turns.h"

/* What the thread does before the timed call. */
typedef struct {
    const char *family;
    size_t bytes;
    int64_t idle_ns;  /* it spins this much longer */
    int64_t quiet_ns; /* it sleeps this long, in place of the first call */
    bool reads_clock; /* it calls clock_gettime last, as a program that stamps its events does */
    const volatile char *memory;
} bench_other_work;

/* Returns the cycles that one call took, or its negative code. */
typedef int64_t bench_call_site(const bench_generator *generator, void *state,
                                sleet_stream *stream);

/* Each subject has a call site of its own, as it would in a user's program: sleet's goes through
 * the GOT, a baseline's is direct, and a peer's address is loaded, as from a GOT. */
#define BENCH_CALL_SITE(name, call)                                                        \
    __attribute__((noinline, aligned(64))) int64_t name(const bench_generator *generator,  \
                                                        void *state, sleet_stream *stream) \
    {                                                                                      \
        (void)generator, (void)stream;                                                     \
        int64_t start = bench_cycles();                                                    \
        int64_t id = (call);                                                               \
        int64_t cycles = bench_cycles() - start;                                           \
        return id < 0 ? id : cycles;                                                       \
    }

bench_call_site bench_time_sleet, bench_time_cas, bench_time_cas_counter, bench_time_by_pointer,
    bench_time_empty;

/* With `warm`, sleet_warm comes just before the timed call. */
int64_t bench_cold_turn(const bench_generator *generator, bench_call_site *site,
                        const bench_other_work *work, bool warm);

/* Runs such turns on the standard layout, with `work` as their context, and reports each player's
 * p50 and p90. The last player times nothing, and its p50 is taken off the others' figures. */
void bench_time_cold(bench_turns *turns, bench_run *run, bench_other_work work);

#endif
