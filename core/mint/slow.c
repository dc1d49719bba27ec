#include "mint/slow.h"

#include "mint/steps.h"
#include "mint/thread_cache.h"
#include "mint/wait.h"

/* One call, over all its attempts. */
typedef struct {
    sleet_request request;
    uintptr_t cache; /* 0 on a stream, which stands apart from the thread's order */
    sleet_waiter waiter;
} call;

static uint64_t last_id(const call *own)
{
    return own->cache ? sleet_cache_load(SLEET_CACHED(own->cache, last)) : 0;
}

/* The first tick that could serve the call. A time that is ahead is waited for, never borrowed. */
static int64_t earliest_tick(const sleet_minter *minter, const call *own,
                             const sleet_moment *moment)
{
    const sleet_fence *fence = &moment->fence;
    uint64_t last = last_id(own);
    int64_t tick = sleet_max(fence->floor, own->waiter.full_tick) + 1;
    uint64_t foreign = sleet_larger(own->request.after, own->cache ? minter->start_above : 0);
    if (foreign > last || last == minter->start_above)
        tick = sleet_max(tick, (int64_t)(foreign >> minter->lanes.geometry.time_shift));
    if (own->request.at_ns == SLEET_NOW)
        return tick;
    const sleet_layout *layout = &minter->options->layout;
    int64_t given = sleet_layout_tick_at(layout, own->request.at_ns / SLEET_MS_NS);
    /* While the layout lasts, a time beyond its end is a wrong time like any other. */
    given = sleet_min(given, layout->last_tick + (moment->tick >= layout->last_tick));
    return sleet_max(sleet_max(tick, fence->since), given);
}

/* Leaves behind what lets the next call take the quick path. */
static void prepare_next_call(const sleet_minter *minter, const call *own, const sleet_run *taken,
                              sleet_reading here, const sleet_moment *moment)
{
    sleet_leave_scale(minter, taken->state, here, moment);
    if (!own->cache)
        return;
    int64_t at_ns = own->request.at_ns;
    sleet_note_ids(minter, own->cache, &own->request, &taken->state->line, taken->last,
                   taken->ahead, at_ns == SLEET_NOW ? here.count : (uint64_t)at_ns,
                   at_ns == SLEET_NOW ? moment->lasts
                                      : sleet_run_lasts_ns(minter, taken->last, at_ns));
}

/* A word is in `tick`, which is past the mark that the call had read. Whoever raised it there had
 * read a later mark. If there is none, trying again would never end. */
static int check_word_past_mark(sleet_minter *minter, uint64_t tick)
{
    sleet_arch_acquire(); /* the word before the mark; pairs with the same in its raiser's latch
                             read */
    sleet_moment moment;
    sleet_read_moment(minter, (sleet_reading){.cpu = UINT32_MAX}, &moment);
    if (sleet_is_shut_down(minter) || tick <= (uint64_t)moment.fence.mark)
        return 0;
    return sleet_has_forked(minter) ? SLEET_EFORKED : sleet_refuse_as_damaged(minter);
}

/* Takes up to run->count IDs, or else waits if need be and leaves run->count 0. Gives 0 or a code.
 */
static int attempt(sleet_minter *minter, call *own, sleet_run *run)
{
    uint64_t wanted = run->count, last = last_id(own);
    bool by_clock = own->request.at_ns == SLEET_NOW;
    sleet_reading here = sleet_read_here(minter);
    sleet_moment moment;
    sleet_read_moment(minter, here, &moment);
    /* The clock has reached the thread's last ID, even if this CPU's lags a little. */
    if (!by_clock && last != minter->start_above)
        moment.tick = sleet_max(moment.tick, (int64_t)(last >> minter->lanes.geometry.time_shift));

    int64_t earliest = earliest_tick(minter, own, &moment);
    int64_t tick = by_clock ? moment.tick : earliest;
    run->count = 0;
    if (moment.fence.refusal || moment.tick < earliest || tick > moment.fence.mark) {
        int code = sleet_wait(minter, &own->waiter, &moment, earliest);
        return code ? sleet_refuse(minter, code, &own->request, &moment) : 0;
    }

    sleet_run taken = {.tick = (uint64_t)tick,
                       .above = sleet_larger(last, own->request.after),
                       .count = wanted,
                       .ahead = moment.lasts ? sleet_ids_ahead(&own->request) : 0,
                       .may_borrow = !sleet_must_give_way(minter, &own->waiter, tick),
                       .cpu = here.cpu,
                       .stream = own->request.stream};
    switch (sleet_lanes_take(&minter->lanes, &moment.fence, &taken)) {
    case SLEET_TAKEN:
        *run = taken;
        prepare_next_call(minter, own, &taken, here, &moment);
        sleet_waiter_served(&own->waiter);
        break;
    case SLEET_TICK_FULL:
        own->waiter.full_tick = (int64_t)taken.tick;
        break;
    case SLEET_MUST_BORROW:
        sleet_give_way(minter, &own->waiter);
        break;
    case SLEET_FENCE_STALE:
        return check_word_past_mark(minter, taken.tick);
    case SLEET_LANES_FORKED:
        return sleet_has_forked(minter) ? SLEET_EFORKED : sleet_refuse_as_damaged(minter);
    }
    return 0;
}

int64_t sleet_mint_many_slowly(sleet_minter *minter, sleet_request request, int64_t *ids, size_t n)
{
    call own = {request, .waiter.may_wait = request.may_wait};
    int status =
        request.stream ? sleet_prepare_process(minter) : sleet_prepare_thread(minter, &own.cache);
    size_t done = 0;
    while (status == 0 && done < n) {
        sleet_run run = {.count = n - done};
        status = sleet_is_shut_down(minter) ? SLEET_ECLOSED
                 : minter->latch            ? attempt(minter, &own, &run)
                                            : sleet_manual_take(minter, request, &run);
        if (status != 0)
            break;
        if (run.count == 1)
            ids[done] = (int64_t)run.last;
        else
            sleet_geometry_fill(&minter->lanes.geometry, run.base, run.slot, run.count, ids + done);
        done += run.count;
    }
    return done ? (int64_t)done : status;
}

int64_t sleet_mint_slowly(sleet_minter *minter, sleet_request request)
{
    int64_t id = 0, result = sleet_mint_many_slowly(minter, request, &id, 1);
    return result < 0 ? result : id;
}

/* ---- The manual clock ------------------------------------------------------------------------ */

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
