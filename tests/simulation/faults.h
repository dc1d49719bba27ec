/* The faults that strike the whole host, or a whole process, at one instant, and people's
 * accidents. */
#ifndef SIMULATION_FAULTS_H
#define SIMULATION_FAULTS_H

#include "base/common.h"

/* Strikes with one of these kinds, if the scenario allows any. Does not return to a task that it
 * kills. */
void faults_strike(unsigned kinds);

/* This thread is about to lock a record that it has looked at, to join a claim. If nobody holds it,
 * the process may be frozen there while its rivals try. */
void faults_race_joiner(void);

/* This thread has read a record and is about to write it. Where locks stay local, it may be held up
 * there while its rivals try. */
void faults_race_writer(void);

/* If the scenario allows, sets the counter of this thread's CPU back by about a tick. */
void faults_set_counter_back(void);

/* How long to hold something up: at times for more than a window. */
int64_t faults_draw_delay_ns(int64_t shortest_ns);

/* When the last such delay ends, in true time. */
int64_t faults_last_delay_end_ns(void);

/* Deletes a record or the whole registry, or moves it away to be put back later. */
void accidents_remove(void);

/* Puts back what was moved away, over whatever has taken its place. */
void accidents_put_back(void);

/* Clones a process with a private claim. Two copies of the library's memory cannot live in one
 * simulator, so the clone is only what the registry sees of it: it extends one record as the
 * original would, until it finds another's write. */
void accidents_clone(void);

#endif
