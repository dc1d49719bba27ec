/* The library's only way to the kernel's clocks, so that a simulation can link others in. */
#ifndef SLEET_SYSTEM_CLOCK_H
#define SLEET_SYSTEM_CLOCK_H

#include <time.h>

#include "base/common.h"

/* Unix time. It steps. */
int64_t sleet_wall_ns(void);

/* Time since boot. It runs at the wall clock's rate, counts a suspend, and never steps. */
static inline int64_t sleet_boot_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now); /* it cannot fail on any kernel that has OFD locks */
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

/* These let time pass, and return how much to count against a timeout: some even if the clock
 * stands still, and little if the process was stopped meanwhile. */
int64_t sleet_sleep_ns(int64_t ns);
int64_t sleet_spin_ns(int64_t ns);

/* Whether the kernel trusts the cycle counter. Says why, either way, unless `size` is 0. */
bool sleet_counter_is_trusted(char *reason, size_t size);

#endif
