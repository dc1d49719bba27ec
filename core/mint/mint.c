/* Minting, from the quickest case to the slowest:
 *
 *   mint_again      this thread minted the lane's last ID, in this tick, and the block has room
 *   mint            work out the tick, check the fence, advance the lane (lanes/advance.h)
 *   mint_patiently  the same for a thread's first call, and with waits (wait.c)
 *
 * Each is a function of its own, so that the quicker ones save no registers for the slower.
 */
#include "api/generator.h"
#include "mint/wait.h"

#define OUT_OF_LINE static __attribute__((noinline))

/* A seat's count means nothing on a CPU that counts differently. A lane's word is out of reach from
 * there anyway; the strict word is not, so there each CPU's counts are set far from the others'. */
SLEET_INLINE uint64_t seat_count(sleet_path path, sleet_reading here)
{
    return here.count + (path == SLEET_PATH_STRICT ? (uint64_t)here.cpu << 48 : 0);
}

/* Needs no snapshot. The swap succeeds only on a word that holds a real ID, whose tick has passed
 * the fence and stays ours for good, and it stays within that ID's block. The seat only decides
 * whether to try, so a signal handler that changes it halfway can do no harm. */
SLEET_INLINE bool mint_again(const sleet *gen, sleet_path path, sleet_reading here, int64_t *id)
{
    const sleet_lanes *lanes = &gen->lanes;
    sleet_seat *seat = sleet_seat_of(gen);
    if (SLEET_UNLIKELY(seat_count(path, here) - seat->count >= seat->lasts))
        return false;
    uint64_t last = *(volatile uint64_t *)&seat->last;
    uint64_t next = last + lanes->geometry.step;
    if (SLEET_UNLIKELY(!(next & lanes->geometry.step_mask)))
        return false;

    sleet_cell *cell = path == SLEET_PATH_STRICT ? &lanes->shared->common : lanes->by_cpu[here.cpu];
    if (SLEET_UNLIKELY(path == SLEET_PATH_RSEQ ? !sleet_arch_rseq_swap(lanes->rseq_area, here.cpu,
                                                                       &cell->word, last, next)
                                               : !sleet_arch_swap(&cell->word, last, next)))
        return false;
    *id = (int64_t)(seat->last = next);
    return true;
}

/* Takes up to `wanted` IDs above `after`, or says what is in the way. Never waits. */
SLEET_INLINE bool attempt(sleet *gen, sleet_reading here, uint64_t after, uint64_t wanted,
                          sleet_run *run, sleet_finding *finding)
{
    sleet_seat *seat = sleet_seat_of(gen);
    unsigned time_shift = gen->lanes.geometry.time_shift;
    sleet_moment moment;
    sleet_moment_of(gen, here, &moment);

    uint64_t above = seat->last;
    int64_t earliest = moment.fence.floor + 1;
    if (after > above) { /* another generator's time is waited for, never borrowed */
        above = after;
        earliest = sleet_max(earliest, (int64_t)(after >> time_shift));
    }
    if (SLEET_UNLIKELY(moment.fence.refusal || moment.tick < earliest ||
                       moment.tick > moment.fence.mark)) {
        *finding = (sleet_finding){SLEET_FENCED, moment, earliest};
        return false;
    }

    sleet_permit permit = {(uint64_t)moment.tick, (uint64_t)moment.fence.mark, moment.fence.node};
    run->base = 0;
    sleet_outcome outcome = sleet_lanes_take(&gen->lanes, &permit, above, wanted, run);
    if (SLEET_UNLIKELY(outcome != SLEET_TAKEN)) {
        *finding = (sleet_finding){outcome, moment, (int64_t)(run->base >> time_shift) + 1};
        return false;
    }
    seat->last = run->last;
    seat->count = seat_count(gen->path, here);
    seat->lasts = (uint32_t)moment.lasts;
    return true;
}

OUT_OF_LINE int64_t mint_patiently(sleet *gen, uint64_t after, bool may_wait)
{
    int status = sleet_prepare_thread(gen);
    int64_t waited_ns = 0;
    while (status == 0) {
        sleet_run run;
        sleet_finding finding;
        if (attempt(gen, sleet_read_here(gen), after, 1, &run, &finding))
            return (int64_t)run.last;
        status = sleet_wait(gen, &finding, may_wait ? &waited_ns : NULL);
    }
    return status;
}

OUT_OF_LINE int64_t mint(sleet *gen, sleet_reading here, uint64_t after, bool may_wait)
{
    sleet_run run;
    sleet_finding unused;
    if (SLEET_LIKELY(sleet_thread_is_prepared(gen) && attempt(gen, here, after, 1, &run, &unused)))
        return (int64_t)run.last;
    return mint_patiently(gen, after, may_wait);
}

SLEET_INLINE int64_t mint_by(sleet *gen, sleet_path path, uint32_t cpu, bool may_wait)
{
    sleet_reading here = {cpu, sleet_arch_counter()};
    int64_t id;
    return SLEET_LIKELY(mint_again(gen, path, here, &id)) ? id : mint(gen, here, 0, may_wait);
}

/* With the kernel's clock, or where asking for the CPU takes a call. */
OUT_OF_LINE int64_t next_otherwise(sleet *gen, bool may_wait)
{
    sleet_reading here = sleet_read_here(gen);
    int64_t id;
    if (SLEET_LIKELY(here.cpu < gen->lanes.cpu_limit && mint_again(gen, gen->path, here, &id)))
        return id;
    return mint(gen, here, 0, may_wait);
}

SLEET_INLINE int64_t next(sleet *gen, bool may_wait)
{
    if (SLEET_UNLIKELY(!gen))
        return SLEET_EINVAL;
    /* One comparison picks the path and bounds the CPU number. */
    uint32_t cpu = sleet_arch_rseq_cpu(gen->lanes.rseq_area);
    if (SLEET_LIKELY(cpu < gen->cpus_on[SLEET_PATH_RSEQ]))
        return mint_by(gen, SLEET_PATH_RSEQ, cpu, may_wait);
    if (SLEET_LIKELY(cpu < gen->cpus_on[SLEET_PATH_CAS]))
        return mint_by(gen, SLEET_PATH_CAS, cpu, may_wait);
    if (SLEET_LIKELY(cpu < gen->cpus_on[SLEET_PATH_STRICT]))
        return mint_by(gen, SLEET_PATH_STRICT, cpu, may_wait);
    return next_otherwise(gen, may_wait);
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
    return !gen || id < 0 ? SLEET_EINVAL : mint(gen, sleet_read_here(gen), (uint64_t)id, true);
}

int64_t sleet_next_batch(sleet *gen, int64_t *ids, size_t n)
{
    if (!gen || (!ids && n))
        return SLEET_EINVAL;
    int status = SLEET_LIKELY(sleet_thread_is_prepared(gen)) ? 0 : sleet_prepare_thread(gen);
    int64_t waited_ns = 0;
    size_t done = 0;
    while (status == 0 && done < n) {
        sleet_run run;
        sleet_finding finding;
        if (SLEET_LIKELY(attempt(gen, sleet_read_here(gen), 0, n - done, &run, &finding))) {
            sleet_geometry_fill(&gen->lanes.geometry, run.base, run.slot, run.count, ids + done);
            done += run.count;
        } else {
            status = sleet_wait(gen, &finding, &waited_ns);
        }
    }
    return done ? (int64_t)done : status;
}
