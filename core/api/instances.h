/* The generators of this process: where each lies in memory, and what a fork does to them. */
#ifndef SLEET_INSTANCES_H
#define SLEET_INSTANCES_H

#include "api/generator.h"

/* A zeroed generator, with the surroundings that sleet_inline.h expects. NULL with errno set. */
sleet *sleet_instances_allocate(void);
void sleet_instances_free(sleet *gen);

/* Gives the generator its process state and, unless its clock is manual, its threads' caches. */
int sleet_instances_add(sleet *gen, sleet_error *error);

/* Lets this process's threads take the quick paths. Once it is open, and in each child that joins.
 */
void sleet_instances_publish(sleet *gen);

/* Frees its place among the open generators, if it has one. The process state stays. */
void sleet_instances_remove(sleet *gen);

#endif
