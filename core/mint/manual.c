#include "mint/manual.h"

#include "mint/thread_cache.h"

/* A time that is refused changes nothing. */
static int raise_time(sleet_minter *minter, int64_t unix_ns)
{
    const sleet_layout *layout = &minter->options->layout;
    int64_t tick = unix_ns < 0 ? -1 : sleet_layout_tick_at(layout, unix_ns / SLEET_MS_NS);
    if (tick < 0)
        return SLEET_EINVAL;
    if (tick > layout->last_tick)
        return SLEET_EEXHAUSTED;
    uint64_t *place = &minter->process->tick, before;
    do
        before = sleet_arch_load(place);
    while (before <= (uint64_t)tick && !sleet_arch_cas(place, before, (uint64_t)tick + 1));
    return 0;
}

int sleet_set_time(sleet *gen, int64_t unix_ns)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (!minter || minter->latch)
        return SLEET_EINVAL;
    int status = sleet_prepare_process(minter);
    return status != 0 ? status : raise_time(minter, unix_ns);
}

int64_t sleet_manual_tick(const sleet_minter *minter)
{
    int64_t given = (int64_t)sleet_arch_load(&minter->process->tick) - 1;
    uint64_t word = sleet_arch_load(&minter->process->word);
    return given < 0 ? given
                     : sleet_max(given, (int64_t)(word >> minter->lanes.geometry.time_shift));
}

/* The first slot whose ID exceeds `above`, or the range. Slots rise with IDs. */
static uint64_t slot_above(const sleet_geometry *geometry, uint64_t base, uint64_t above)
{
    uint64_t low = 0, high = above < base ? 0 : geometry->range;
    uint64_t guess = high ? sleet_offset_slot(geometry, above - base) : 0;
    if (guess < high && base + sleet_slot_offset(geometry, guess) == above) /* one of our own */
        return guess + 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (base + sleet_slot_offset(geometry, middle) > above)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int sleet_manual_take(sleet_minter *minter, sleet_request request, sleet_run *run)
{
    const sleet_options *options = minter->options;
    const sleet_layout *layout = &options->layout;
    const sleet_geometry *geometry = &minter->lanes.geometry;
    /* A time before the epoch is earlier than any that was given, and so changes nothing. */
    if (request.at_ns != SLEET_NOW && raise_time(minter, request.at_ns) == SLEET_EEXHAUSTED)
        return SLEET_EEXHAUSTED;
    uint64_t node = sleet_layout_node(layout, options->datacenter, options->machine);
    uint64_t word, wanted = run->count;
    do {
        word = sleet_arch_load(&minter->process->word);
        uint64_t above =
            sleet_larger(sleet_larger(word, request.after), (uint64_t)sleet_max(options->after, 0));
        uint64_t tick = sleet_arch_load(&minter->process->tick);
        if (tick-- == 0)
            return SLEET_ECLOCK;
        tick = sleet_larger(tick, above >> geometry->time_shift);
        run->slot = slot_above(geometry, tick << geometry->time_shift | node, above);
        if (run->slot == geometry->range) {
            run->slot = 0;
            tick++;
        }
        if (tick > (uint64_t)layout->last_tick)
            return SLEET_EEXHAUSTED;
        run->base = tick << geometry->time_shift | node;
        run->count = wanted < geometry->range - run->slot ? wanted : geometry->range - run->slot;
        run->last = run->base + sleet_slot_offset(geometry, run->slot + run->count - 1);
    } while (!sleet_arch_cas(&minter->process->word, word, run->last));
    return 0;
}
