/* A generator's lanes, for people. */
#ifndef OUTPUT_LANES_H
#define OUTPUT_LANES_H

#include <sleet.h>

/* A row for each lane. */
void output_lane_table(const sleet *gen, const sleet_description *about);

/* A row for each NUMA node. */
void output_lane_summary(const sleet *gen, const sleet_description *about);

#endif
