/* The faults that strike the whole host, or a whole process, at one instant. */
#ifndef SIMULATION_FAULTS_H
#define SIMULATION_FAULTS_H

#include "base/common.h"

/* Strikes with one of these kinds, if the scenario allows any. Does not return to a task that it
 * kills. */
void faults_strike(unsigned kinds);

/* How long to hold something up: at times for more than a window. */
int64_t faults_draw_delay_ns(int64_t shortest_ns);

/* When the last such delay ends, in true time. */
int64_t faults_last_delay_end_ns(void);

#endif
