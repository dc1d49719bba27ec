/* From the options and the host to a generator's shape. Nothing here claims or starts anything. */
#ifndef SLEET_PLAN_H
#define SLEET_PLAN_H

#include "api/generator.h"

/* Reads the options, and chooses the registry and the clock. */
int sleet_plan(sleet *gen, const char *text, sleet_error *error);

/* Whether the options say enough to mint. */
int sleet_plan_check_machine(const sleet *gen, sleet_error *error);

/* Once the topology is known, and any segment is mapped: a shared one overrules the choices. */
void sleet_plan_lanes(sleet *gen);

#endif
