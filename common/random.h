/* Seeded choices. */
#ifndef CLI_RANDOM_H
#define CLI_RANDOM_H

#include <stdint.h>

/* A number from 0 to bound - 1. The high half of a linear congruential step, with Knuth's
 * constants, is even enough for picking faults. `bound` is at most 2^31. */
static inline int64_t random_below(uint64_t *state, int64_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*state >> 32) * (uint64_t)bound >> 32);
}

/* A seed for a sequence of its own. */
static inline uint64_t random_seed(uint64_t *state)
{
    return (uint64_t)random_below(state, INT32_MAX);
}

#endif
