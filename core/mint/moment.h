/* The read side of the clock: from the counter and the snapshot to a tick and its bounds. */
#ifndef SLEET_MOMENT_H
#define SLEET_MOMENT_H

#include "mint/minter.h"

typedef struct {
    int64_t tick;
    int64_t left_ns; /* until the next tick */
    uint64_t lasts;  /* this many counts more are in this tick too */
    sleet_fence fence;
} sleet_moment;

/* Also leaves a tick scale with the CPU's lane, if that has none that holds. With a CPU number that
 * no CPU has, the kernel's clock is read instead. */
void sleet_read_moment(const sleet_minter *minter, sleet_reading here, sleet_moment *moment);

/* Reads no clock, and takes `tick` for the present. */
void sleet_read_fence(const sleet_minter *minter, int64_t tick, sleet_moment *moment);

#endif
