#include "mint/wait.h"

#include "base/probes.h"

/* A sleep can overrun by tens of microseconds, and on an idle core by more. So a wait for the next
 * millisecond spins, and a longer one sleeps up to its last stretch. */
#define SPIN_MAX_NS SLEET_MS_NS
#define LAST_STRETCH_NS (500 * SLEET_US_NS)
#define SLEEP_MAX_NS (50 * SLEET_MS_NS)

/* After this, a spinner that has not come back is taken for dead. */
#define SPINNER_LIFE_NS SLEET_SECOND_NS

/* Sleeping, not spinning: the keeper or the other waiters may need this very CPU. */
#define SHORT_SLEEP_NS (200 * SLEET_US_NS)
#define KEEPER_POLL_MAX_NS (10 * SLEET_MS_NS)

enum { FOR_KEEPER = -1, FOR_EVER = -2 };

typedef struct {
    int code_at_once; /* for a call that may not wait */
    int code_at_timeout;
    int64_t lasts_ns; /* until the clock ends it; or FOR_KEEPER, FOR_EVER */
} wait_cause;

static wait_cause diagnose(const sleet_minter *minter, const sleet_waiter *waiter,
                           const sleet_moment *moment, int64_t earliest)
{
    const sleet_fence *fence = &moment->fence;
    int64_t tick_ns = minter->tick_ns;
    if (sleet_has_forked(minter))
        return (wait_cause){SLEET_EFORKED, SLEET_EFORKED, FOR_EVER};
    if (fence->refusal != SLEET_ECLOCK && sleet_max(moment->tick, earliest) > fence->last_tick)
        return (wait_cause){SLEET_EEXHAUSTED, SLEET_EEXHAUSTED, FOR_EVER};
    if (fence->refusal)
        return (wait_cause){fence->refusal, fence->refusal, FOR_KEEPER};
    if (moment->tick < earliest) {
        /* The clock is not to blame while the next tick would do, unless that never comes. */
        int64_t ticks = sleet_min(earliest - moment->tick - 1, INT64_MAX / 2 / tick_ns);
        /* A claim that was lost and made again waits for the marks of the old one, and of rivals.
         */
        if (fence->failing && moment->tick <= fence->floor)
            return (wait_cause){SLEET_ELEASE, SLEET_ELEASE, moment->left_ns + ticks * tick_ns};
        bool healthy =
            ticks == 0 && (moment->tick != waiter->tick || waiter->in_tick_ns < 2 * tick_ns);
        return (wait_cause){SLEET_EAGAIN, healthy ? SLEET_EAGAIN : SLEET_ECLOCK,
                            moment->left_ns + ticks * tick_ns};
    }
    SLEET_PROBE(fence, moment->tick, fence->mark);
    return (wait_cause){fence->failing ? SLEET_ELEASE : SLEET_EAGAIN, SLEET_ELEASE, FOR_KEEPER};
}

static sleet_lane_state *own_lane(const sleet_minter *minter)
{
    const sleet_lanes *lanes = &minter->lanes;
    uint32_t cpu = sleet_read_own_cpu(minter);
    return cpu < lanes->cpu_limit ? sleet_lane_of(lanes, cpu) : &lanes->shared->lane;
}

/* One waiter at a time spins on a CPU. Another that finds it at that has preempted it, so threads
 * outnumber CPUs, and spinning would only keep the others from running. */
static int64_t spin_unless_crowded(sleet_lane_state *lane, int64_t now_ns, int64_t ns)
{
    if ((int64_t)sleet_arch_load(&lane->spinning_until_ns) > now_ns)
        return sleet_sleep_ns(ns);
    sleet_arch_store(&lane->spinning_until_ns, (uint64_t)(now_ns + SPINNER_LIFE_NS));
    int64_t counted_ns = sleet_spin_ns(ns);
    sleet_arch_store(&lane->spinning_until_ns, 0);
    return counted_ns;
}

typedef enum { SLEEP, SPIN } manner;

static void pause_for(const sleet_minter *minter, sleet_waiter *waiter, manner how, int64_t ns)
{
    sleet_lane_state *lane = own_lane(minter);
    if (waiter->waited_ns == 0)
        sleet_arch_increment(&lane->waits);
    int64_t start_ns = sleet_boot_ns();
    int64_t counted_ns = how == SPIN ? spin_unless_crowded(lane, start_ns, ns) : sleet_sleep_ns(ns);
    waiter->waited_ns += counted_ns;
    waiter->in_tick_ns += sleet_min(counted_ns, sleet_max(ns, SLEET_MS_NS));
    waiter->elapsed_ns += sleet_max(sleet_boot_ns() - start_ns, counted_ns);
}

void sleet_give_way(const sleet_minter *minter, sleet_waiter *waiter)
{
    waiter->has_paused = true;
    if (minter->options->timeout_ns - waiter->elapsed_ns > 2 * SHORT_SLEEP_NS)
        pause_for(minter, waiter, SLEEP, SHORT_SLEEP_NS);
}

int sleet_wait(const sleet_minter *minter, sleet_waiter *waiter, const sleet_moment *moment,
               int64_t earliest)
{
    wait_cause cause = diagnose(minter, waiter, moment, earliest);
    /* A forked child that could not start its keeper's threads tries again. */
    if (cause.lasts_ns == FOR_KEEPER && minter->attach)
        minter->attach((sleet_minter *)minter);
    if (!waiter->may_wait)
        return cause.code_at_once;

    /* After a stop of the process its keeper needs a moment too, so that time does not count there.
     */
    const sleet_options *options = minter->options;
    int64_t lasts_ns = cause.lasts_ns;
    int64_t left_ns =
        options->timeout_ns - (lasts_ns == FOR_KEEPER ? waiter->waited_ns : waiter->elapsed_ns);
    bool nobody_keeps = options->keeper == SLEET_MANUAL && !options->share;
    if (lasts_ns == FOR_EVER || (lasts_ns == FOR_KEEPER && nobody_keeps) || left_ns <= 0 ||
        lasts_ns > left_ns)
        return cause.code_at_timeout;

    if (waiter->waited_ns == 0)
        SLEET_PROBE(wait, cause.code_at_timeout, lasts_ns);
    if (waiter->tick != moment->tick)
        waiter->in_tick_ns = 0;
    waiter->tick = moment->tick;
    bool passed_over = waiter->awaited && waiter->full_tick >= waiter->awaited;
    waiter->awaited = earliest;
    waiter->has_paused = true;

    if (lasts_ns == FOR_KEEPER) {
        /* Ever less often, lest hundreds of waiters take the keeper's CPU. */
        int64_t ns = sleet_min(SHORT_SLEEP_NS + waiter->waited_ns / 8, KEEPER_POLL_MAX_NS);
        pause_for(minter, waiter, SLEEP, sleet_min(ns, left_ns));
    } else if (passed_over) {
        /* It sits out ever more ticks, lest the waiters' wake-ups alone fill the CPUs. */
        int64_t ticks = sleet_min(sleet_min(waiter->elapsed_ns, left_ns - lasts_ns), SLEEP_MAX_NS) /
                        minter->tick_ns;
        sleet_arch_store(&minter->lanes.shared->contended_tick, (uint64_t)(earliest + ticks));
        pause_for(minter, waiter, SLEEP,
                  sleet_min(lasts_ns, SLEEP_MAX_NS) + ticks * minter->tick_ns);
    } else if (lasts_ns <= SPIN_MAX_NS) {
        pause_for(minter, waiter, sleet_is_contended(minter, earliest) ? SLEEP : SPIN, lasts_ns);
    } else {
        pause_for(minter, waiter, SLEEP, sleet_min(lasts_ns - LAST_STRETCH_NS, SLEEP_MAX_NS));
    }
    return 0;
}
