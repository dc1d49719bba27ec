/* The keeper joins the clock and the registry, and publishes what they allow. */
#ifndef SLEET_KEEPER_H
#define SLEET_KEEPER_H

#include "keeper/state.h"

/* Makes one transition. Returns 0 if another may follow at once, and else the nanoseconds to wait.
 * A round has a bounded number of them. One thread at a time. */
int64_t sleet_keeper_step(sleet_keeper *keeper);

/* Gives up this member's hold, and lets the next member that looks take over. The mark is lowered
 * to `last_id`, unless that is SLEET_ANY_ID. */
void sleet_keeper_leave(sleet_keeper *keeper, uint64_t last_id);

#endif
