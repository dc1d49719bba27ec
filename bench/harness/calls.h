/* The calls that are timed. Each is compiled into a timer and a loop of its own, as it would be in
 * a user's program. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include <sleet.h>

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

#endif
