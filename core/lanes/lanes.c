#include "lanes/lanes.h"

uint64_t sleet_lanes_last_id(const sleet_lanes *lanes)
{
    uint64_t highest = sleet_arch_load(&lanes->shared->lane.word);
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++) {
        uint64_t word = sleet_arch_load(&sleet_lane_of(lanes, cpu)->word);
        highest = sleet_larger(highest, word == SLEET_WORD_NO_LANE ? 0 : word);
    }
    return highest;
}

void sleet_lanes_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits)
{
    *borrows = sleet_arch_load(&lanes->shared->lane.borrows);
    *waits = sleet_arch_load(&lanes->shared->lane.waits);
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++) {
        *borrows += sleet_arch_load(&sleet_lane_of(lanes, cpu)->borrows);
        *waits += sleet_arch_load(&sleet_lane_of(lanes, cpu)->waits);
    }
}

void sleet_lanes_forget_scales(const sleet_lanes *lanes)
{
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++) {
        uint64_t *span = &sleet_lane_of(lanes, cpu)->scale.span;
        if (sleet_arch_load(span))
            sleet_arch_store(span, 0);
    }
}
