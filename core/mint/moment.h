/* The read side of the clock: from the counter and the snapshot to a tick and its bounds. */
#ifndef SLEET_MOMENT_H
#define SLEET_MOMENT_H

#include "mint/minter.h"

typedef struct {
    int64_t tick;
    int64_t left_ns; /* until the next tick */
    uint64_t lasts;  /* so many counts more are in this tick; 0 if the counter was not used */
    sleet_fence fence;
} sleet_moment;

/* Also checks the CPU's counter. With a CPU number that no CPU has, the kernel's clock is read
 * instead. */
void sleet_read_moment(const sleet_minter *minter, sleet_reading here, sleet_moment *moment);

/* After that: gives the word a tick scale, unless it has one that holds or can have none. */
void sleet_leave_scale(const sleet_minter *minter, sleet_lane_state *state, sleet_reading here,
                       const sleet_moment *moment);

#endif
