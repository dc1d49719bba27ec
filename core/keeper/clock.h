/* The keeper's actions on the clock. Nothing that can block lies between looking at the clocks and
 * publishing: meanwhile, readers are still on the old map. */
#ifndef SLEET_KEEPER_CLOCK_H
#define SLEET_KEEPER_CLOCK_H

#include "keeper/state.h"

/* In a draft: starts the clock of a new segment, or updates that of one with no other member. */
void sleet_keeper_resume_clock(const sleet_keeper *keeper, sleet_keeper_state *state);

/* Does nothing unless this member keeps. */
sleet_keeper_outcome sleet_keeper_update_clock(const sleet_keeper *keeper);

/* The same if a round is overdue, as one may be that waits for the registry. Any thread. Returns
 * the nanoseconds until it is worth calling again. */
int64_t sleet_keeper_update_clock_if_late(const sleet_keeper *keeper);

#endif
