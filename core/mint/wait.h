/* What a call does when it gets no ID: wait, or end with the right code. */
#ifndef SLEET_WAIT_H
#define SLEET_WAIT_H

#include "api/generator.h"
#include "lanes/advance.h"

/* What an attempt at minting found. */
typedef struct {
    sleet_outcome outcome;
    sleet_moment moment;
    int64_t earliest; /* the first tick that could serve the call */
} sleet_finding;

/* Returns 0 to have the call try again, or else the code that it ends with. *waited_ns starts at 0
 * for each call; with NULL the call may not wait. */
int sleet_wait(const sleet *gen, const sleet_finding *finding, int64_t *waited_ns);

#endif
