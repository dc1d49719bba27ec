#include "baselines.h"

#include "timer.h"

#include <stdbool.h>

static inline int64_t read_counter(void)
{
    if (!sleet_arch_counter_name())
        return bench_now_ns();
    return (int64_t)(sleet_arch_counter() & INT64_MAX);
}

void bench_baseline_init(bench_baseline *baseline, int64_t epoch_ms, unsigned time_shift,
                         unsigned sequence_bits)
{
    double counts_per_ns = bench_cycles_per_ns();
    int64_t count = read_counter();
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

/* The first ID of this millisecond. */
static inline int64_t read_clock(const bench_baseline *baseline)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ms = now.tv_sec * 1000 + (uint32_t)now.tv_nsec / 1000000;
    return (ms - baseline->epoch_ms) << baseline->time_shift;
}

/* The same by a counter that is trusted blindly, and never set right. */
static inline int64_t scale_counter(const bench_baseline *baseline)
{
    __extension__ unsigned __int128 counts = (uint64_t)(read_counter() - baseline->epoch_count);
    return (int64_t)(counts * baseline->ms_per_count >> 64) << baseline->time_shift;
}

typedef int64_t first_id(const bench_baseline *baseline);

static __attribute__((noinline, cold)) int64_t wait_past(bench_baseline *baseline, int64_t last,
                                                         first_id *now)
{
    atomic_fetch_add_explicit(&baseline->waits, 1, memory_order_relaxed);
    int64_t first;
    while ((first = now(baseline)) <= last)
        continue;
    return first;
}

static inline int64_t follow(bench_baseline *baseline, int64_t last, int64_t first, first_id *now)
{
    if (first > last)
        return first;
    if ((last & baseline->sequence_mask) == baseline->sequence_mask)
        return wait_past(baseline, last, now);
    return last + 1;
}

/* The textbook reads the clock under the lock. Reading it first holds the lock for less long. */
int64_t bench_mutex_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t first = read_clock(baseline);
    pthread_mutex_lock(&baseline->lock);
    int64_t id = baseline->locked_last = follow(baseline, baseline->locked_last, first, read_clock);
    pthread_mutex_unlock(&baseline->lock);
    return id;
}

/* A lost race does not read the clock again. The word guards no other memory, so relaxed is enough.
 */
static inline __attribute__((always_inline)) int64_t advance(bench_baseline *baseline,
                                                             first_id *now)
{
    int64_t first = now(baseline);
    int64_t last = atomic_load_explicit(&baseline->shared_last, memory_order_relaxed);
    while (true) {
        int64_t id = follow(baseline, last, first, now);
        if (atomic_compare_exchange_weak_explicit(&baseline->shared_last, &last, id,
                                                  memory_order_relaxed, memory_order_relaxed))
            return id;
    }
}

int64_t bench_cas_next(void *state)
{
    return advance(state, read_clock);
}

int64_t bench_cas_counter_next(void *state)
{
    return advance(state, scale_counter);
}

int64_t bench_counter_next(void *state)
{
    (void)state;
    return read_counter();
}

int64_t bench_locked_counter_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t count = read_counter();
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
