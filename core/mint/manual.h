/* clock=manual: IDs as a pure function of the calls. One word, strict order, and a full tick spills
 * into the next. What this gives never changes: tests/core/samples/manual-1 pins it. */
#ifndef SLEET_MANUAL_H
#define SLEET_MANUAL_H

#include "lanes/advance.h"
#include "mint/slow.h"

/* Takes 1 to run->count IDs, or gives a code. */
int sleet_manual_take(sleet_minter *minter, sleet_request request, sleet_run *run);

/* The tick of its time; -1 before any is given. */
int64_t sleet_manual_tick(const sleet_minter *minter);

#endif
