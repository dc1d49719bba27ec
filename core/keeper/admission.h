/* Taking a new keeper to the point where its generator can mint. */
#ifndef SLEET_ADMISSION_H
#define SLEET_ADMISSION_H

#include "keeper/keeper.h"

/* Claims, writes the first mark, and waits for the floor to pass, all within `open_timeout`. A wait
 * that is known to take longer is refused at once. The claim is left to the caller to release. */
int sleet_keeper_admit(sleet_keeper *keeper, sleet_error *error);

#endif
