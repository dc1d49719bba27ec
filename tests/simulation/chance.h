/* Every choice of a run, from its one seed. Draw at most once in an expression: C leaves the order
 * open, and a seed must mean the same run under every compiler. */
#ifndef SIMULATION_CHANCE_H
#define SIMULATION_CHANCE_H

#include "base/common.h"

void chance_seed(uint64_t seed);

/* From `lowest` to `highest`, both included. */
int64_t chance_between(int64_t lowest, int64_t highest);

/* The same, with every order of magnitude equally likely. `lowest` is positive. */
int64_t chance_spread(int64_t lowest, int64_t highest);

/* Never true for odds of 0. */
bool chance_one_in(int64_t odds);

/* A bijection that scatters its input. */
uint64_t chance_scatter(uint64_t value);

#define CHANCE_PICK(...) \
    ((const int64_t[]){__VA_ARGS__})[chance_between(0, SLEET_COUNT(((int64_t[]){__VA_ARGS__})) - 1)]

#endif
