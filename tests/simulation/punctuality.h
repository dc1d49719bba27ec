/* Checks the time that IDs bear, as closely as the run's faults allow. */
#ifndef SIMULATION_PUNCTUALITY_H
#define SIMULATION_PUNCTUALITY_H

#include "base/common.h"

/* For the first and the last ID of a call that began at `start_ns` and has just returned.
 * `earlier` is the highest that its generator had returned by then, or 0. */
void punctuality_check(int64_t earlier, int64_t first, int64_t last, int64_t start_ns);

#endif
