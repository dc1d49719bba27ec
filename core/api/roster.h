/* The generators that are open in this process: their seats, and what a fork does to them. */
#ifndef SLEET_ROSTER_H
#define SLEET_ROSTER_H

#include "api/generator.h"

/* Sets the generator's seat and serial. Its cells must exist. */
int sleet_roster_add(sleet *gen, sleet_error *error);
void sleet_roster_remove(const sleet *gen);

#endif
