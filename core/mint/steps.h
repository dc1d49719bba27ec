/* The library's quick path, for lanes and streams alike. It does what sleet_inline.h leaves: the
 * kernel's clock, batches, given IDs, runs, and a swap that was lost. It reads no snapshot. */
#ifndef SLEET_STEPS_H
#define SLEET_STEPS_H

#include "mint/slow.h"

static inline uint64_t sleet_read_boot_count(void)
{
    return (uint64_t)sleet_boot_ns();
}

static inline uint64_t sleet_read_cycle_count(void)
{
    return sleet_arch_counter();
}

/* Takes `count` IDs above `above` from one block, and returns the first, or 0. If they lie in the
 * tick of `above`, it takes up to *ahead more, and sets that to how many. `now` is the counter, or
 * the caller's time.
 *
 * It tries again only when another thread has got an ID in its place. It does so without reading
 * the clock again, while the failed swap has left the line in this CPU's cache. */
SLEET_INLINE uint64_t sleet_step(const sleet_minter *minter, sleet_stream *line, bool is_given,
                                 uint64_t now, uint64_t above, uint64_t count, uint64_t *ahead)
{
    const sleet_geometry *geometry = &minter->lanes.geometry;
    uint64_t shape = minter->lanes.shape, mask = shape >> 16;
    if (count - 1 >= geometry->block)
        return 0;
    for (;;) {
        uint64_t word = sleet_arch_load(&line->word);
        uint64_t id =
            is_given
                ? sleet_line_next_at(
                      line, word, shape, (uint64_t)sleet_max((int64_t)now - minter->epoch_ns, 0),
                      (uint64_t)minter->tick_ns,
                      minter->uses_counter ? sleet_read_cycle_count : sleet_read_boot_count)
                : sleet_line_next(line, word, shape, now);
        uint64_t room = (~id & mask) >> __builtin_ctzll(geometry->step);
        if (id <= above || count - 1 > room)
            return 0;
        uint64_t more = (id ^ above) >> geometry->time_shift ? 0 : *ahead;
        more = more < room - (count - 1) ? more : room - (count - 1);
        if (sleet_arch_cas(&line->word, word, id + (count - 1 + more) * geometry->step)) {
            *ahead = more;
            return id;
        }
    }
}

/* For how long from a caller's time a run may last: to the end of its tick, or a millisecond. */
static inline uint64_t sleet_run_lasts_ns(const sleet_minter *minter, uint64_t id, int64_t at_ns)
{
    int64_t next_tick = (int64_t)(id >> minter->lanes.geometry.time_shift) + 1;
    int64_t left_ns = next_tick * minter->tick_ns - sleet_max(at_ns - minter->epoch_ns, 0);
    return (uint64_t)sleet_min(left_ns, SLEET_MS_NS);
}

/* Notes a call's last ID from `line`, and the run of `ahead` more that `lasts` from `now`. */
SLEET_INLINE void sleet_note_ids(const sleet_minter *minter, uintptr_t cache,
                                 const sleet_request *request, const sleet_stream *line,
                                 uint64_t id, uint64_t ahead, uint64_t now, uint64_t lasts)
{
    const sleet_geometry *geometry = &minter->lanes.geometry;
    uint64_t last = sleet_cache_load(SLEET_CACHED(cache, last));
    uint64_t used = (id ^ last) >> geometry->time_shift ? 0 : request->used;
    sleet_cache_note(cache, id, used + 1 + ahead, now, ahead ? lasts : SLEET_BURST_GAP);
    /* The run comes last, so that a signal handler finds it only with its time. One that has minted
     * since the swap has had a higher ID, which the run's would fall below. */
    if (ahead && sleet_arch_load(&line->word) == id + ahead * geometry->step)
        sleet_cache_store(SLEET_CACHED(cache, run), id << SLEET_RUN_BITS | ahead);
    else if (ahead)
        sleet_cache_store(SLEET_CACHED(cache, used), 1);
}

/* A burst takes as many IDs ahead as it has used in the tick, so it leaves no more unused. */
SLEET_INLINE uint64_t sleet_ids_ahead(const sleet_request *request)
{
    const uint64_t most = SLEET_RUN_MAX;
    return request->used < most && !(SLEET_MUTATED(greedy_runs) && request->used) ? request->used
                                                                                  : most;
}

#endif
