/* Holds sleet_open, sleet_maintain and sleet_close to their time limits. calls.h does that for the
 * minting calls. */
#ifndef SIMULATION_TIME_LIMITS_H
#define SIMULATION_TIME_LIMITS_H

#include "base/common.h"

/* Around a call of this thread's, which may sleep for `limit_ns`. */
void time_limits_begin(const char *function, int64_t limit_ns);
void time_limits_end(void);

/* What a thread does outside a minting call. A wait is one that the library chose, not the disk. */
void time_limits_count_point(void);
void time_limits_count_wait(int64_t ns);

/* Fails if a call has outlasted its limit since the last delay ended. It may never return. */
void time_limits_look(void);

#endif
