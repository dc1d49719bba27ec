/* The baselines' algorithm, in a header so that a call site can have it inline.
 *
 * `words` is the baseline whose last ID advances, and `layout` the one whose read-only fields
 * apply. They differ where the layout is a constant, which the compiler then folds in. */
#ifndef BENCH_TEXTBOOK_H
#define BENCH_TEXTBOOK_H

#include "baselines.h"
#include "timer.h"

#include <stdbool.h>

#define BENCH_INLINE static inline __attribute__((always_inline))

static inline int64_t bench_read_counter(void)
{
    if (!sleet_arch_counter_name())
        return bench_now_ns();
    return (int64_t)(sleet_arch_counter() & INT64_MAX);
}

/* The first ID of this millisecond. */
static inline int64_t bench_first_by_clock(const bench_baseline *layout)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ms = now.tv_sec * 1000 + (uint32_t)now.tv_nsec / 1000000;
    return (ms - layout->epoch_ms) << layout->time_shift;
}

/* The same by a counter that is trusted blindly, and never set right. */
static inline int64_t bench_first_by_counter(const bench_baseline *layout)
{
    __extension__ unsigned __int128 counts = (uint64_t)(bench_read_counter() - layout->epoch_count);
    return (int64_t)(counts * layout->ms_per_count >> 64) << layout->time_shift;
}

typedef int64_t bench_first_id(const bench_baseline *layout);

static __attribute__((noinline, cold, unused)) int64_t bench_wait_past(bench_baseline *words,
                                                                       const bench_baseline *layout,
                                                                       int64_t last,
                                                                       bench_first_id *now)
{
    atomic_fetch_add_explicit(&words->waits, 1, memory_order_relaxed);
    int64_t first;
    while ((first = now(layout)) <= last)
        continue;
    return first;
}

BENCH_INLINE int64_t bench_follow(bench_baseline *words, const bench_baseline *layout, int64_t last,
                                  int64_t first, bench_first_id *now)
{
    if (first > last)
        return first;
    if ((last & layout->sequence_mask) == layout->sequence_mask)
        return bench_wait_past(words, layout, last, now);
    return last + 1;
}

/* A lost race does not read the clock again. The word guards no other memory, so relaxed is enough.
 */
BENCH_INLINE int64_t bench_advance(bench_baseline *words, const bench_baseline *layout,
                                   bench_first_id *now)
{
    int64_t first = now(layout);
    int64_t last = atomic_load_explicit(&words->shared_last, memory_order_relaxed);
    while (true) {
        int64_t id = bench_follow(words, layout, last, first, now);
        if (atomic_compare_exchange_weak_explicit(&words->shared_last, &last, id,
                                                  memory_order_relaxed, memory_order_relaxed))
            return id;
    }
}

#endif
