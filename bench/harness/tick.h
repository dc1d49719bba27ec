#ifndef BENCH_TICK_H
#define BENCH_TICK_H

#include "timer.h"

#include <sleet.h>

/* When the tick of a valid ID began, in nanoseconds since 1970. */
static inline int64_t bench_tick_start_ns(const sleet *library, int64_t id)
{
    sleet_parts parts = {0};
    sleet_decode(sleet_layout_of(library), id, &parts);
    return parts.unix_ms * BENCH_MS_NS;
}

#endif
