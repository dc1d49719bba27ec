/* The read side of the clock: from the counter and the snapshot to a tick. */
#ifndef SLEET_MOMENT_H
#define SLEET_MOMENT_H

#include <arch.h>

#include "base/system_clock.h"
#include "clock/snapshot.h"

/* Each CPU's counter is held against the kernel's clock this often, and after any break in the
 * scales. It must be this close. */
#define SLEET_CHECK_LASTS_NS (500 * SLEET_MS_NS)
#define SLEET_CHECK_TOLERANCE_NS (20 * SLEET_US_NS)

typedef struct {
    const sleet_snapshot *snapshot; /* published by the keeper */
    int64_t epoch_ns;
    int64_t tick_ns;
    uint64_t tick_reciprocal; /* UINT64_MAX / tick_ns */
} sleet_clock;

typedef struct {
    int64_t tick;
    int64_t left_ns; /* until the next tick */
    uint64_t lasts;  /* this many counts more are in this tick too */
    sleet_fence fence;
} sleet_moment;

/* Time since boot: by `count` where the scale vouches for it and this CPU's counter has been seen
 * to agree with the kernel's clock, and by that clock otherwise. Returns whether by the counter. */
SLEET_INLINE bool sleet_read_boot_ns(const sleet_scale *scale, uint64_t count,
                                     uint64_t *checked_scale_ns, int64_t *boot_ns)
{
    if (SLEET_UNLIKELY(count - scale->count >= scale->span || !checked_scale_ns)) {
        *boot_ns = sleet_boot_ns();
        return false;
    }
    *boot_ns = sleet_scale_at(scale, count);
    int64_t checked_ns = (int64_t)sleet_arch_load(checked_scale_ns);
    if (SLEET_LIKELY(checked_ns >= scale->unbroken_since_ns &&
                     *boot_ns - checked_ns < SLEET_CHECK_LASTS_NS))
        return true;

    int64_t kernel_ns = sleet_boot_ns();
    if (llabs(kernel_ns - *boot_ns) > SLEET_CHECK_TOLERANCE_NS) {
        *boot_ns = kernel_ns;
        return false;
    }
    sleet_arch_store(checked_scale_ns, (uint64_t)scale->boot_ns);
    return true;
}

/* The thread must be enrolled. `checked_scale_ns` belongs to the CPU that `count` was read on;
 * with NULL, the kernel's clock is read instead. */
SLEET_INLINE void sleet_read_moment(const sleet_clock *clock, uint64_t count,
                                    uint64_t *checked_scale_ns, sleet_moment *moment)
{
    sleet_rcu_enter();
    const sleet_snapshot *snapshot = sleet_rcu_load(clock->snapshot);
    int64_t boot_ns;
    bool counted = sleet_read_boot_ns(&snapshot->scale, count, checked_scale_ns, &boot_ns);
    int64_t time_ns = sleet_course_at(&snapshot->course, boot_ns) - clock->epoch_ns;
    uint64_t counts_per_ns = counted ? snapshot->scale.counts_per_ns : 0;
    moment->fence = snapshot->fence;
    sleet_rcu_leave();

    /* Division by multiplying, which falls short by one at most. */
    __extension__ typedef unsigned __int128 wide;
    moment->tick = (int64_t)((wide)(uint64_t)time_ns * clock->tick_reciprocal >> 64);
    moment->left_ns = (moment->tick + 1) * clock->tick_ns - time_ns;
    if (SLEET_UNLIKELY(moment->left_ns <= 0)) {
        moment->tick++;
        moment->left_ns += clock->tick_ns;
    }
    /* However long the tick, a thread sees the keeper's news within a millisecond. */
    moment->lasts = (uint64_t)sleet_min(moment->left_ns, SLEET_MS_NS) * counts_per_ns >> 32;
}

#endif
