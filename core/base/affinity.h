/* Moving the calling thread. Both return false with errno set. */
#ifndef SLEET_AFFINITY_H
#define SLEET_AFFINITY_H

#include <stdbool.h>

bool sleet_move_to_cpu(unsigned cpu);

/* To any CPU of the process's cgroup but the isolated ones, or to those if there is no other. */
bool sleet_move_to_housekeeping(void);

#endif
