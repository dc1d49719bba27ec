#include "lanes/lanes.h"

#include "base/probes.h"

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

/* ---- The rule by which a word advances ------------------------------------------------------- */

typedef enum { BORROWED, NONE_LEFT, TICK_OVER } borrowing;

/* Takes the next spare of run->tick. With TICK_OVER it has raised that to a later tick instead, in
 * which another thread has borrowed. */
static borrowing borrow(const sleet_lanes *lanes, sleet_run *run, uint64_t *slot)
{
    const sleet_geometry *geometry = &lanes->geometry;
    if (run->base + sleet_slot_offset(geometry, geometry->range - 1) <= run->above)
        return NONE_LEFT;

    uint64_t none_taken = run->tick << geometry->time_shift;
    uint64_t word, taken;
    do {
        word = sleet_arch_load(&lanes->shared->spares);
        if (word >> geometry->time_shift > run->tick) {
            run->tick = word >> geometry->time_shift;
            return TICK_OVER;
        }
        taken = sleet_larger(word, none_taken) - none_taken;
        if (taken >= geometry->spares)
            return NONE_LEFT;
    } while (!sleet_arch_cas(&lanes->shared->spares, word, none_taken + taken + 1));

    *slot = (geometry->lanes + taken) * geometry->block;
    SLEET_PROBE(borrow, run->tick, *slot);
    return BORROWED;
}

/* The slot that follows `word` in the tick that starts at `base`, or SLEET_NO_SLOT. */
static uint64_t next_slot(const sleet_geometry *geometry, uint64_t first_slot, uint64_t word,
                          uint64_t base)
{
    if (word < base)
        return first_slot;
    uint64_t slot = sleet_offset_slot(geometry, word - base) + 1;
    return slot & geometry->block_mask && slot < geometry->range ? slot : SLEET_NO_SLOT;
}

/* The call's stream, its CPU's lane, or else the shared word. */
static sleet_lane_state *find_state(const sleet_lanes *lanes, bool is_ahead, const sleet_run *run)
{
    if (run->stream && !SLEET_MUTATED(stream_on_lanes))
        return run->stream;
    sleet_lane_state *lane = is_ahead ? NULL : sleet_lane_for(lanes, run->cpu);
    return lane && sleet_first_slot(lanes, lane) != SLEET_NO_SLOT ? lane : &lanes->shared->lane;
}

/* The thread may be preempted or moved between any two lines. Each turn starts afresh from a word
 * as it is then, and ends in one swap that raises it.
 *
 * It ends whatever the words hold: a turn is repeated only after the tick has risen, which the mark
 * bounds, after one of the tick's spares is taken, or after a swap that another thread won. */
sleet_outcome sleet_lanes_take(const sleet_lanes *lanes, const sleet_fence *fence, sleet_run *run)
{
    const sleet_geometry *geometry = &lanes->geometry;
    uint64_t spare_slot = 0, spare_id = 0; /* a borrowed block that no word has been raised to */
    uint64_t ahead_in_tick = 0;
    run->tick = sleet_larger(run->tick, run->above >> geometry->time_shift);
    for (;;) {
        sleet_lane_state *state = find_state(lanes, run->tick == ahead_in_tick, run);
        uint64_t word = sleet_arch_load(&state->line.word);
        if (word == SLEET_WORD_FORKED)
            return SLEET_LANES_FORKED;
        if (word >> geometry->time_shift > run->tick) {
            run->tick = word >> geometry->time_shift;
            continue;
        }
        if (run->tick > (uint64_t)fence->mark)
            return SLEET_FENCE_STALE;
        uint64_t base = run->base = run->tick << geometry->time_shift | fence->node;

        uint64_t slot = next_slot(geometry, sleet_first_slot(lanes, state), word, base);
        if (slot == SLEET_NO_SLOT || base + sleet_slot_offset(geometry, slot) <= run->above) {
            /* A thread that has moved, or answers another, is ahead of its lane. If it took a spare
             * there, each hop would use up a block; so such threads share one. */
            if (sleet_is_cpus_lane(lanes, state) && run->above > word) {
                ahead_in_tick = run->tick;
                continue;
            }
            /* A spare is dropped once its tick is over, or the word has moved past it. */
            if (spare_id <= sleet_larger(base, sleet_larger(word, run->above))) {
                if (!run->may_borrow)
                    return SLEET_MUST_BORROW;
                borrowing result = borrow(lanes, run, &spare_slot);
                if (result == NONE_LEFT)
                    return SLEET_TICK_FULL;
                if (result == BORROWED) {
                    spare_id = base + sleet_slot_offset(geometry, spare_slot);
                    sleet_arch_increment(&state->borrows);
                }
                continue;
            }
            slot = spare_slot;
        }

        uint64_t left = geometry->block - (slot & geometry->block_mask);
        uint64_t count = run->count < left ? run->count : left;
        uint64_t ahead = run->above >> geometry->time_shift == run->tick ? run->ahead : 0;
        ahead = ahead < left - count ? ahead : left - count;
        if (sleet_arch_cas(&state->line.word, word,
                           base + sleet_slot_offset(geometry, slot + count - 1 + ahead))) {
            run->slot = slot;
            run->count = count;
            run->ahead = ahead;
            run->last = base + sleet_slot_offset(geometry, slot + count - 1);
            run->state = state;
            return SLEET_TAKEN;
        }
    }
}
