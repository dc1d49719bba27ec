/* The generators that are open in this process, and what a fork does to them. */
#ifndef SLEET_INSTANCES_H
#define SLEET_INSTANCES_H

#include "api/generator.h"

/* Gives the generator its process state and, unless its clock is manual, its threads' caches. */
int sleet_instances_add(sleet *gen, sleet_error *error);

/* Frees its place among the open generators, if it has one. The process state stays. */
void sleet_instances_remove(sleet *gen);

#endif
