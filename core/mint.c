/* Minting, from the quickest case to the slowest:
 *
 *   mint_again      this thread minted the lane's last ID, in this tick, and the block has room
 *   attempt         read the clock, check the fence, advance the lane (lanes/lanes.c)
 *   mint            attempt, and wait (wait.c) for as long as that is refused
 */
#include "affinity.h"
#include "generator.h"
#include "wait.h"

_Thread_local sleet_seat sleet_seats[SLEET_GENERATORS_MAX];

/* A seat's count means nothing on a CPU that counts differently. A lane's word is out of reach from
 * there anyway; the strict word is not, so there each CPU's counts are set far from the others'. */
SLEET_INLINE uint64_t set_apart(uint64_t count, uint32_t cpu)
{
    return count + ((uint64_t)cpu << 48);
}

/* Needs no snapshot. The swap succeeds only on a word that holds a real ID, whose tick has passed
 * the fence and stays ours for good, and it stays within that ID's block. The seat only decides
 * whether to try, so a signal handler that changes it halfway can do no harm. */
SLEET_INLINE bool mint_again(const sleet *gen, sleet_path path, int64_t *id)
{
    const sleet_lanes *lanes = &gen->lanes;
    sleet_seat *seat = sleet_seat_of(gen);
    uint64_t count = sleet_arch_counter();
    if (path == SLEET_PATH_STRICT)
        count = set_apart(count, sleet_arch_cpu());
    if (SLEET_UNLIKELY(count - seat->count >= seat->lasts))
        return false;
    uint64_t last = *(volatile uint64_t *)&seat->last;
    uint64_t next = last + lanes->geometry.step;
    if (SLEET_UNLIKELY(!(next & lanes->geometry.step_mask)))
        return false;

    bool swapped;
    if (path == SLEET_PATH_RSEQ) {
        uint32_t cpu = sleet_arch_rseq_cpu(lanes->rseq_area);
        swapped = sleet_arch_rseq_swap(lanes->rseq_area, cpu, &sleet_cell_of(lanes, cpu)->word,
                                       last, next);
    } else {
        sleet_cell *cell = path == SLEET_PATH_STRICT ? &lanes->shared->common
                                                     : sleet_cell_of(lanes, sleet_arch_cpu());
        swapped = sleet_arch_swap(&cell->word, last, next);
    }
    if (SLEET_UNLIKELY(!swapped))
        return false;
    *id = (int64_t)(seat->last = next);
    return true;
}

int sleet_prepare_thread(sleet *gen)
{
    if (!gen || !gen->serial)
        return SLEET_EINVAL;
    if (sleet_lanes_are_forked(&gen->lanes))
        return SLEET_EFORKED;
    if (!sleet_reader_is_enrolled() && !sleet_reader_enrol())
        return SLEET_EIO;
    if (sleet_seat_of(gen)->serial != gen->serial)
        *sleet_seat_of(gen) = (sleet_seat){.serial = gen->serial};
    return 0;
}

SLEET_INLINE bool is_prepared(const sleet *gen)
{
    return gen && gen->serial && sleet_seat_of(gen)->serial == gen->serial &&
           sleet_reader_is_enrolled() && !sleet_lanes_are_forked(&gen->lanes);
}

SLEET_INLINE void read_moment(const sleet *gen, sleet_moment *moment)
{
    uint32_t cpu = sleet_arch_cpu();
    sleet_cell *cell = sleet_cell_of(&gen->lanes, cpu);
    bool guest = cell == &gen->lanes.shared->absent;
    sleet_read_moment(&gen->clock, guest ? NULL : &cell->checked_scale_ns, moment);
    if (gen->path == SLEET_PATH_STRICT)
        moment->count = set_apart(moment->count, cpu);
}

/* Takes up to `wanted` IDs above `after`, or says what is in the way. Never waits. */
SLEET_INLINE bool attempt(sleet *gen, uint64_t after, uint64_t wanted, sleet_run *run,
                          sleet_hindrance *hindrance)
{
    sleet_seat *seat = sleet_seat_of(gen);
    unsigned time_shift = gen->lanes.geometry.time_shift;
    sleet_moment moment;
    sleet_outcome outcome;
    do {
        read_moment(gen, &moment);
        const sleet_fence *fence = &moment.fence;
        uint64_t above = seat->last;
        int64_t earliest = fence->floor + 1;
        if (after > above) {
            above = after;
            earliest = sleet_max(earliest, (int64_t)(after >> time_shift));
        }
        if (SLEET_UNLIKELY(fence->refusal || moment.tick < earliest || moment.tick > fence->mark)) {
            *hindrance = sleet_fence_hindrance(&gen->clock, moment, earliest);
            return false;
        }
        sleet_permit permit = {(uint64_t)moment.tick, (uint64_t)fence->mark, fence->node};
        outcome = sleet_lanes_take(&gen->lanes, &permit, above, wanted, run);
    } while (SLEET_UNLIKELY(outcome == SLEET_PERMIT_STALE));

    if (SLEET_UNLIKELY(outcome != SLEET_TAKEN)) {
        *hindrance =
            outcome == SLEET_LANES_FORKED
                ? sleet_hopeless(SLEET_EFORKED)
                : sleet_tick_hindrance(&gen->clock, moment, (int64_t)(run->base >> time_shift) + 1);
        return false;
    }
    seat->last = run->last;
    seat->count = moment.count;
    seat->lasts = (uint32_t)moment.lasts;
    return true;
}

static __attribute__((noinline)) int64_t mint(sleet *gen, uint64_t after, bool may_wait)
{
    int status = SLEET_LIKELY(is_prepared(gen)) ? 0 : sleet_prepare_thread(gen);
    int64_t waited_ns = 0;
    while (status == 0) {
        sleet_run run;
        sleet_hindrance hindrance;
        if (SLEET_LIKELY(attempt(gen, after, 1, &run, &hindrance)))
            return (int64_t)run.last;
        status = may_wait ? sleet_wait(gen, &hindrance, &waited_ns) : hindrance.code_at_once;
    }
    return status;
}

/* Out of line, so that the rseq path saves no registers for its sake. */
static __attribute__((noinline)) int64_t mint_by_swap(sleet *gen, bool may_wait)
{
    int64_t id;
    if (gen && gen->path != SLEET_PATH_NONE &&
        SLEET_LIKELY(mint_again(
            gen, gen->path == SLEET_PATH_STRICT ? SLEET_PATH_STRICT : SLEET_PATH_CAS, &id)))
        return id;
    return mint(gen, 0, may_wait);
}

SLEET_INLINE int64_t next(sleet *gen, bool may_wait)
{
    if (SLEET_UNLIKELY(!gen || gen->path != SLEET_PATH_RSEQ))
        return mint_by_swap(gen, may_wait);
    int64_t id;
    if (SLEET_LIKELY(mint_again(gen, SLEET_PATH_RSEQ, &id)))
        return id;
    return mint(gen, 0, may_wait);
}

int64_t sleet_next(sleet *gen)
{
    return next(gen, true);
}

int64_t sleet_try_next(sleet *gen)
{
    return next(gen, false);
}

int64_t sleet_next_after(sleet *gen, int64_t id)
{
    return id < 0 ? SLEET_EINVAL : mint(gen, (uint64_t)id, true);
}

int64_t sleet_next_batch(sleet *gen, int64_t *ids, size_t n)
{
    int status = !ids && n ? SLEET_EINVAL : sleet_prepare_thread(gen);
    int64_t waited_ns = 0;
    size_t done = 0;
    while (status == 0 && done < n) {
        sleet_run run;
        sleet_hindrance hindrance;
        if (attempt(gen, 0, n - done, &run, &hindrance)) {
            sleet_geometry_fill(&gen->lanes.geometry, run.base, run.slot, run.count, ids + done);
            done += run.count;
        } else {
            status = sleet_wait(gen, &hindrance, &waited_ns);
        }
    }
    return done ? (int64_t)done : status;
}

int sleet_warm(sleet *gen)
{
    int status = sleet_prepare_thread(gen);
    sleet_moment moment;
    if (status == 0)
        read_moment(gen, &moment); /* checks this CPU's counter, and touches the pages */
    return status;
}

int sleet_pin(sleet *gen, unsigned cpu)
{
    int status = sleet_prepare_thread(gen);
    if (status != 0)
        return status;
    return sleet_move_to_cpu(cpu) ? sleet_warm(gen) : SLEET_EINVAL;
}
