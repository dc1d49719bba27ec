/* A generator: all the parts, joined. */
#ifndef SLEET_GENERATOR_H
#define SLEET_GENERATOR_H

#include <stdatomic.h>

#include "keeper/keeper.h"
#include "mint/thread_cache.h"
#include "segment/shared.h"

struct sleet {
    sleet_minter minter; /* first: the minting calls see no more */

    sleet_segment segment;
    sleet_keeper keeper;
    sleet_keeper_threads threads;
    atomic_bool lacks_threads; /* in a forked child, until they have started */
    atomic_flag maintaining;
    sleet_registry registry;
    sleet_topology topology;
    sleet_share_place place;
    char clock_reason[128];
    struct sleet *next_open; /* see instances.c */
    sleet_options options;
};

static inline bool sleet_has_manual_clock(const sleet *gen)
{
    return gen->options.clock == SLEET_CLOCK_MANUAL;
}

#endif
