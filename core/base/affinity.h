/* Which CPUs threads run on. A sandbox may kill for the system call that moves one, so it is made
 * only where something has to change. */
#ifndef SLEET_AFFINITY_H
#define SLEET_AFFINITY_H

#include <pthread.h>
#include <stdbool.h>

/* Pins the calling thread. From now on, sleet's own keep off that CPU while they have
 * another. False with errno set. */
bool sleet_move_to_cpu(unsigned cpu);

/* Moves a new thread of sleet's own to `cpu`; false with errno set. If `cpu` is negative, it gets
 * the CPUs of the process's cgroup that are neither pinned nor isolated, as far as there are any,
 * or stays where it is if moving is forbidden. Forks must be held, as for the next. */
bool sleet_place_own_thread(pthread_t thread, long cpu);

/* Before that thread is joined. */
void sleet_forget_own_thread(pthread_t thread);

#endif
