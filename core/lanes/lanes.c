#include "lanes/lanes.h"

#include "lanes/streams.h"

void sleet_streams_plan(sleet_lanes *lanes, uint32_t count, bool uses_counter)
{
    const sleet_geometry *geometry = &lanes->geometry;
    lanes->stream_count = geometry->strict ? 0 : count;
    if (!lanes->stream_count)
        lanes->streams = &lanes->shared->lane;
    /* A mask that loses its top bits here only sends a few more calls to the slow path. */
    uint64_t format = uses_counter ? SLEET_LINE_FORMAT : SLEET_LINE_FORMAT_KERNEL;
    lanes->stream_shape = geometry->step_mask << 16 | format << 8 | geometry->time_shift;
}

/* All that have a word: the shared one, then the streams, then the CPUs. */
static uint32_t state_count(const sleet_lanes *lanes)
{
    return 1 + lanes->stream_count + lanes->cpu_limit;
}

static sleet_lane_state *state_at(const sleet_lanes *lanes, uint32_t index)
{
    if (index-- == 0)
        return &lanes->shared->lane;
    return index < lanes->stream_count ? &lanes->streams[index]
                                       : sleet_lane_of(lanes, index - lanes->stream_count);
}

static uint64_t id_in(uint64_t word)
{
    return word == SLEET_WORD_NO_LANE ? 0 : word;
}

uint64_t sleet_lanes_last_id(const sleet_lanes *lanes)
{
    uint64_t highest = 0;
    for (uint32_t i = 0; i < state_count(lanes); i++)
        highest = sleet_larger(highest, id_in(sleet_arch_load(&state_at(lanes, i)->word)));
    return highest;
}

uint64_t sleet_lanes_seal(const sleet_lanes *lanes)
{
    /* A restartable sequence that has compared its word would store over the seal. */
    uint32_t count = state_count(lanes) - (lanes->commit == SLEET_BY_RSEQ ? lanes->cpu_limit : 0);
    uint64_t highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *word = &state_at(lanes, i)->word, last;
        do
            last = sleet_arch_load(word);
        while (!sleet_arch_cas(word, last, SLEET_WORD_SEALED));
        highest = sleet_larger(highest, id_in(last));
    }
    return highest;
}

void sleet_lanes_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits)
{
    *borrows = *waits = 0;
    for (uint32_t i = 0; i < state_count(lanes); i++) {
        *borrows += sleet_arch_load(&state_at(lanes, i)->borrows);
        *waits += sleet_arch_load(&state_at(lanes, i)->waits);
    }
}

void sleet_lanes_forget_scales(const sleet_lanes *lanes)
{
    for (uint32_t i = 0; i < state_count(lanes); i++) {
        uint64_t *span = &state_at(lanes, i)->scale.span;
        if (sleet_arch_load(span))
            sleet_arch_store(span, 0);
    }
}
