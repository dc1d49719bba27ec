/* Taking a new generator to the point where it can mint. */
#ifndef SLEET_ADMISSION_H
#define SLEET_ADMISSION_H

#include "keeper/keeper.h"

/* Joins the segment's claim or makes one, sees a mark written, and waits for the floor and `after`
 * to pass, all within `open_timeout`. A wait that is known to take longer is refused at once. The
 * claim is left to the caller to release. */
int sleet_keeper_admit(sleet_keeper *keeper, sleet_error *error);

#endif
