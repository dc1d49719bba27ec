/* Calls on a fixed schedule.
 *
 * A loop that times calls back to back sees a stall once. Here each call is timed from when it was
 * due, so a stall counts against every call that it delays. */
#ifndef BENCH_SCHEDULE_H
#define BENCH_SCHEDULE_H

#include "settings.h"

/* Times are in cycles of bench_cycles. */
typedef struct {
    int64_t period;
    int64_t scatter; /* a call is due up to this long after its period begins; at least 1 */
    unsigned seed;
    size_t count;
    int64_t *response; /* of each call, from when it was due */
    int64_t *service;  /* of each call, from when it began */
} bench_schedule;

/* Returns the number of calls, or the first error. */
int64_t bench_follow_schedule(const bench_schedule *schedule, bench_next *next, void *state);

#endif
