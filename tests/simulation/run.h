/* One seed's run, in a process and a directory of its own: no seed leaves anything to the next, and
 * one that really crashes or hangs is reported like any other failure. */
#ifndef SIMULATION_RUN_H
#define SIMULATION_RUN_H

#include "base/common.h"

/* Whether it passed. If not, stderr says why. */
bool run_seed(uint64_t seed);

/* As rm -rf. */
void run_remove_tree(const char *path);

#endif
