/* In the place of core/base/system_clock.c. */
#include "base/system_clock.h"

#include <stdio.h>

#include "clocks.h"
#include "point.h"
#include "process.h"

int64_t sleet_wall_ns(void)
{
    point_pass();
    /* A generator that opens has no time but the wall clock's, so it is spared a glitch. */
    const life *own = this_task->process ? this_task->process->life : NULL;
    return own && own->gen ? clocks_shown_wall_ns() : clocks_wall_ns();
}

int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_BOOTTIME)
        return __real_clock_gettime(clock, now);
    point_pass();
    *now =
        (struct timespec){clocks_boot_ns() / SLEET_SECOND_NS, clocks_boot_ns() % SLEET_SECOND_NS};
    return 0;
}

/* As system_clock.h asks, little of a stop counts against a timeout. */
int64_t sleet_sleep_ns(int64_t ns)
{
    return sleet_min(point_sleep(ns), ns + 50 * SLEET_MS_NS);
}

int64_t sleet_spin_ns(int64_t ns)
{
    return sleet_sleep_ns(ns);
}

bool sleet_counter_is_trusted(char *reason, size_t size)
{
    snprintf(reason, size, "the simulated kernel says so");
    return clocks_counter_is_trusted();
}
