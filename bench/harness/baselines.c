#include "baselines.h"

#include "timer.h"

#include <stdbool.h>

void bench_baseline_init(bench_baseline *baseline, int64_t epoch_ms, unsigned time_shift,
                         unsigned sequence_bits)
{
    *baseline = (bench_baseline){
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

static __attribute__((noinline, cold)) int64_t wait_past(bench_baseline *baseline, int64_t last)
{
    atomic_fetch_add_explicit(&baseline->waits, 1, memory_order_relaxed);
    int64_t first;
    while ((first = read_clock(baseline)) <= last)
        continue;
    return first;
}

static inline int64_t follow(bench_baseline *baseline, int64_t last, int64_t first)
{
    if (first > last)
        return first;
    if ((last & baseline->sequence_mask) == baseline->sequence_mask)
        return wait_past(baseline, last);
    return last + 1;
}

/* The textbook reads the clock under the lock. Reading it first holds the lock for less long. */
int64_t bench_mutex_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t first = read_clock(baseline);
    pthread_mutex_lock(&baseline->lock);
    int64_t id = baseline->locked_last = follow(baseline, baseline->locked_last, first);
    pthread_mutex_unlock(&baseline->lock);
    return id;
}

/* A lost race does not read the clock again. The word guards no other memory, so relaxed is enough.
 */
int64_t bench_cas_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t first = read_clock(baseline);
    int64_t last = atomic_load_explicit(&baseline->shared_last, memory_order_relaxed);
    while (true) {
        int64_t id = follow(baseline, last, first);
        if (atomic_compare_exchange_weak_explicit(&baseline->shared_last, &last, id,
                                                  memory_order_relaxed, memory_order_relaxed))
            return id;
    }
}

int64_t bench_floor_next(void *state)
{
    (void)state;
    if (!sleet_arch_counter_name())
        return bench_now_ns();
    return (int64_t)(sleet_arch_counter() & INT64_MAX);
}

int64_t bench_locked_floor_next(void *state)
{
    bench_baseline *baseline = state;
    int64_t count = bench_floor_next(state);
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
