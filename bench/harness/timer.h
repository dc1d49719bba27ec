/* Clocks for the benchmarks. */
#ifndef BENCH_TIMER_H
#define BENCH_TIMER_H

#include <arch.h>

#include <stdint.h>
#include <time.h>

#define BENCH_MS_NS INT64_C(1000000)
#define BENCH_SECOND_NS INT64_C(1000000000)

static inline int64_t bench_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * BENCH_SECOND_NS + now.tv_nsec;
}

static inline int64_t bench_now_ns(void)
{
    return bench_clock_ns(CLOCK_MONOTONIC);
}

/* For single calls. clock_gettime would cost more than the call, and keep the baselines' clock
 * code warm. No part of the call may run before or after the readings around it. */
static inline int64_t bench_cycles(void)
{
    return sleet_arch_counter_name() ? (int64_t)sleet_arch_counter_in_order() : bench_now_ns();
}

/* The first call takes a few milliseconds. Only the main thread may make it. */
double bench_cycles_per_ns(void);

void bench_sleep_ns(int64_t ns);

#endif
