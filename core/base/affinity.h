/* Moving a thread that has the calling thread's CPUs so far. A sandbox may kill for the system
 * call, so it is made only where something has to change. */
#ifndef SLEET_AFFINITY_H
#define SLEET_AFFINITY_H

#include <pthread.h>
#include <stdbool.h>

/* False with errno set. */
bool sleet_move_to_cpu(pthread_t thread, unsigned cpu);

/* To any CPU of the process's cgroup but the isolated ones, or to those if there is no other. Where
 * moving is forbidden, the thread stays where it is. */
void sleet_move_to_housekeeping(pthread_t thread);

#endif
