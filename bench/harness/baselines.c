#include "baselines.h"

#include "textbook.h"

void bench_baseline_init(bench_baseline *baseline, int64_t epoch_ms, unsigned time_shift,
                         unsigned sequence_bits)
{
    double counts_per_ns = bench_cycles_per_ns();
    int64_t count = bench_read_counter();
    int64_t age_ns = bench_clock_ns(CLOCK_REALTIME) - epoch_ms * BENCH_MS_NS;
    *baseline = (bench_baseline){
        .epoch_count = count - (int64_t)((double)age_ns * counts_per_ns),
        .ms_per_count = (uint64_t)(0x1p64 / (counts_per_ns * 1e6)),
        .epoch_ms = epoch_ms,
        .sequence_mask = (INT64_C(1) << sequence_bits) - 1,
        .time_shift = time_shift,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

/* The textbook reads the clock under the lock. Reading it first holds the lock for less long. */
int64_t bench_mutex_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t first = bench_first_by_clock(baseline);
    pthread_mutex_lock(&baseline->lock);
    int64_t id = baseline->locked_last =
        bench_follow(baseline, baseline, baseline->locked_last, first, bench_first_by_clock);
    pthread_mutex_unlock(&baseline->lock);
    return id;
}

int64_t bench_cas_next(void *state)
{
    return bench_advance(state, state, bench_first_by_clock);
}

int64_t bench_cas_counter_next(void *state)
{
    return bench_advance(state, state, bench_first_by_counter);
}

int64_t bench_counter_next(void *state)
{
    (void)state;
    return bench_read_counter();
}

int64_t bench_locked_counter_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t count = bench_read_counter();
    int64_t last = atomic_load_explicit(&baseline->shared_last, memory_order_relaxed);
    atomic_compare_exchange_weak_explicit(&baseline->shared_last, &last, last + 1,
                                          memory_order_relaxed, memory_order_relaxed);
    return count;
}

int64_t bench_empty_next(void *state)
{
    (void)state;
    return 0;
}
