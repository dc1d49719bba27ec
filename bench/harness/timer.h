/* The timer for single calls. clock_gettime would cost more than the call, and would keep the
 * textbook generator's clock code warm. */
#ifndef BENCH_TIMER_H
#define BENCH_TIMER_H

#include "common/stopwatch.h"

#include <arch.h>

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
