/* What sleet is timed against: the usual ways to write a Snowflake generator, and some bounds.
 * None has a fence or a machine ID; all else is as fast as we could make it. */
#ifndef BENCH_BASELINES_H
#define BENCH_BASELINES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): on purpose */
    pthread_mutex_t lock;
    int64_t locked_last;
    _Atomic int64_t shared_last;
    _Atomic uint64_t waits; /* for the next millisecond */

    /* Read-only, and apart from the words that move between CPUs, which may fetch lines in pairs.
     */
    _Alignas(128) int64_t epoch_ms;
    int64_t sequence_mask;
    unsigned time_shift;
    int64_t epoch_count;   /* what the counter would have read at the epoch */
    uint64_t ms_per_count; /* times 2^64 */
} bench_baseline;

/* Only the main thread may call it. */
void bench_baseline_init(bench_baseline *baseline, int64_t epoch_ms, unsigned time_shift,
                         unsigned sequence_bits);

/* Each takes a bench_baseline. */
int64_t bench_mutex_next(void *state);          /* clock_gettime and a lock */
int64_t bench_cas_next(void *state);            /* clock_gettime and one shared word */
int64_t bench_cas_counter_next(void *state);    /* the cycle counter, scaled once, and one word */
int64_t bench_counter_next(void *state);        /* the cycle counter alone: no ID */
int64_t bench_locked_counter_next(void *state); /* that and one locked swap */
int64_t bench_empty_next(void *state);          /* nothing: the cost of the loop or the timer */

#endif
