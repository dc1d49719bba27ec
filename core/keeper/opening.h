/* Stepping a new generator's keeper to the point where it can mint. */
#ifndef SLEET_OPENING_H
#define SLEET_OPENING_H

#include "keeper/state.h"

/* Steps until the member holds a claim, a mark is confirmed, and the floor and `after` have passed,
 * all within `open_timeout`. A wait that is known to take longer is refused at once. The caller
 * calls sleet_keeper_leave even after a failure. */
int sleet_keeper_open(sleet_keeper *keeper, sleet_error *error);

#endif
