#include "stopwatch.h"

#include <time.h>

enum { ATTEMPTS = 32, READINGS = 100 };

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* Unlike CLOCK_MONOTONIC, this keeps up with the wall clock through a suspend. */
int64_t stopwatch_ns(void)
{
    return read_ns(CLOCK_BOOTTIME);
}

int64_t stopwatch_wall_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

/* Both take the quickest of several attempts: any one may be preempted. */

int64_t stopwatch_to_wall_ns(void)
{
    int64_t narrowest_ns = INT64_MAX;
    int64_t difference_ns = 0;
    for (int i = 0; i < ATTEMPTS; i++) {
        int64_t before_ns = stopwatch_ns();
        int64_t wall_ns = stopwatch_wall_ns();
        int64_t width_ns = stopwatch_ns() - before_ns;
        if (width_ns < narrowest_ns) {
            narrowest_ns = width_ns;
            difference_ns = wall_ns - before_ns - width_ns / 2;
        }
    }
    return difference_ns;
}

int64_t stopwatch_cost_ns(void)
{
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < ATTEMPTS; i++) {
        int64_t start_ns = stopwatch_ns();
        int64_t end_ns = start_ns;
        for (int reading = 0; reading < READINGS; reading++)
            end_ns = stopwatch_ns();
        if (end_ns - start_ns < least_ns)
            least_ns = end_ns - start_ns;
    }
    return (least_ns + READINGS / 2) / READINGS;
}

void stopwatch_sleep(int64_t duration_ns)
{
    nanosleep(&(struct timespec){duration_ns / SECOND, duration_ns % SECOND}, NULL);
}
