/* The calls that are timed. Each is compiled into a timer and a loop of its own, as it would be in
 * a user's program. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include <sleet.h>

#include <arch.h>

#include "common/stopwatch.h"

/* Passed by value, so that no call has to load its arguments. */
typedef struct {
    sleet *gen;
    sleet_stream *stream; /* stream 0 */
} bench_generator;

/* `unix_ns` is the time for a call that takes one. */
typedef struct {
    const char *name;
    /* Returns the cycles that one call took, or its negative code. */
    int64_t (*time)(bench_generator generator, int64_t unix_ns);
    /* Makes `calls` calls a nanosecond apart, and returns the last result or the first error. */
    int64_t (*repeat)(bench_generator generator, int64_t unix_ns, int64_t calls);
} bench_call;

/* sleet's calls as a program writes them, and as functions of the library. */
extern const bench_call bench_next, bench_next_at, bench_stream;
extern const bench_call bench_next_library, bench_stream_library;

extern const bench_call bench_textbook;

/* The controls, which make no ID: a read of the cycle counter, and nothing at all. */
extern const bench_call bench_counter, bench_empty;

/* ---- The timer ------------------------------------------------------------------------------- */

/* The timer for single calls. clock_gettime would cost more than the call, and would keep the
 * textbook generator's clock code warm. */

/* No part of a call may run before or after the readings around it. */
static inline int64_t bench_cycles(void)
{
    return sleet_arch_counter_name() ? (int64_t)sleet_arch_counter_in_order() : stopwatch_ns();
}

/* The first call takes a few milliseconds. Only the main thread may make it. */
double bench_cycles_per_ns(void);

static inline int64_t bench_cycles_in(int64_t ns)
{
    return (int64_t)((double)ns * bench_cycles_per_ns());
}

static inline void bench_spin_until(int64_t cycles)
{
    while (bench_cycles() < cycles)
        continue;
}

#endif
