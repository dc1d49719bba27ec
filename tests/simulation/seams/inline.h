/* Included before all else: the simulated CPU's part of sleet_inline.h. */
#ifndef SIMULATION_INLINE_H
#define SIMULATION_INLINE_H

#include "instructions.h"

#define SLEET_OWN_INSTRUCTIONS
#define SLEET_INLINE_LANES 1
#define SLEET_TAKES_RUNS 1

#define sleet_line_load instruction_load
#define sleet_line_swap instruction_swap
#define sleet_read_counter instruction_counter
#define sleet_read_cpu instruction_cpu

/* A cache is known by its address. tasks.c gives each task its own. */
#define sleet_static_caches instruction_caches
#define sleet_cache_base() 0
#define sleet_cache_load instruction_cache_load
#define sleet_cache_store instruction_cache_store
#define sleet_cache_add instruction_cache_add

#endif
