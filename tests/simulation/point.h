/* Scheduling points: wherever the library touches a shared word, a clock or the disk, time passes,
 * and the thread may be preempted, stalled, moved, signalled or killed. */
#ifndef SIMULATION_POINT_H
#define SIMULATION_POINT_H

#include "base/common.h"

void point_pass(void);

/* A signal handler may mint here. */
void point_tempt_signal(void);

/* The same, where a crash is far more likely: a run has few of these, and much hangs on each. */
void point_pass_at_disk(void);

/* A sleep of the library's. Returns how long it took. */
int64_t point_sleep(int64_t ns);

#endif
