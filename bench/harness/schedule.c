#include "schedule.h"

#include "timer.h"

#include <stdlib.h>

int64_t bench_follow_schedule(const bench_schedule *schedule, bench_next *next, void *state)
{
    /* Without scatter, two threads would collide on every call or on none. */
    unsigned seed = schedule->seed;
    int64_t period_start = bench_cycles();
    for (size_t i = 0; i < schedule->count; i++) {
        period_start += schedule->period;
        int64_t due = period_start + rand_r(&seed) % schedule->scatter;
        int64_t start;
        while ((start = bench_cycles()) < due)
            continue;
        int64_t id = next(state);
        int64_t end = bench_cycles();
        if (id < 0)
            return id;
        schedule->response[i] = end - due;
        schedule->service[i] = end - start;
    }
    return (int64_t)schedule->count;
}
