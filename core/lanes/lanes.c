#include "lanes/lanes.h"

#define FOR_EACH_STATE(state, lanes) \
    for (uint32_t index = 0; ((state) = sleet_lanes_at(lanes, index)); index++)

sleet_lane_state *sleet_lanes_at(const sleet_lanes *lanes, uint32_t index)
{
    if (index-- == 0)
        return &lanes->shared->lane;
    if (index < lanes->stream_count)
        return &lanes->streams[index];
    index -= lanes->stream_count;
    return index < lanes->cpu_limit ? sleet_lane_of(lanes, index) : NULL;
}

uint64_t sleet_first_slot(const sleet_lanes *lanes, const sleet_lane_state *state)
{
    const sleet_geometry *geometry = &lanes->geometry;
    uint64_t cpu_lanes = geometry->lanes - lanes->stream_count;
    if (state == &lanes->shared->lane)
        return geometry->strict || SLEET_MUTATED(shared_word_enters_ticks) ? 0 : SLEET_NO_SLOT;
    if (!sleet_is_cpus_lane(lanes, state))
        return (cpu_lanes + (uint64_t)(state - lanes->streams)) * geometry->block;
    uint64_t sub_id = state->sub_id;
    return sub_id < cpu_lanes ? sub_id * geometry->block : SLEET_NO_SLOT;
}

static uint64_t id_in(uint64_t word)
{
    return word == SLEET_WORD_NO_LANE ? 0 : word;
}

uint64_t sleet_lanes_last_id(const sleet_lanes *lanes)
{
    uint64_t highest = 0;
    const sleet_lane_state *state;
    FOR_EACH_STATE(state, lanes)
    {
        if (!SLEET_MUTATED(close_forgets_streams) || sleet_is_cpus_lane(lanes, state))
            highest = sleet_larger(highest, id_in(sleet_arch_load(&state->line.word)));
    }
    return highest;
}

uint64_t sleet_lanes_seal(const sleet_lanes *lanes)
{
    uint64_t highest = 0;
    sleet_lane_state *state;
    FOR_EACH_STATE(state, lanes)
    {
        bool skips = SLEET_MUTATED(lanes_not_sealed) && sleet_is_cpus_lane(lanes, state);
        uint64_t last;
        do
            last = sleet_arch_load(&state->line.word);
        while (!skips && !sleet_arch_cas(&state->line.word, last, SLEET_WORD_SEALED));
        highest = sleet_larger(highest, id_in(last));
    }
    return highest;
}

void sleet_lanes_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits)
{
    *borrows = *waits = 0;
    const sleet_lane_state *state;
    FOR_EACH_STATE(state, lanes)
    {
        *borrows += sleet_arch_load(&state->borrows);
        *waits += sleet_arch_load(&state->waits);
    }
}

void sleet_lanes_forget_scales(const sleet_lanes *lanes)
{
    sleet_lane_state *state;
    FOR_EACH_STATE(state, lanes)
    {
        if (sleet_arch_load(&state->line.span))
            sleet_arch_store(&state->line.span, 0);
    }
}
