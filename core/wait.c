#include "wait.h"

#include "probes.h"

/* A sleep can overrun by tens of microseconds, and on an idle core by more. So a wait for the next
 * millisecond spins, and a longer one sleeps up to its last stretch. */
#define SPIN_MAX_NS SLEET_MS_NS
#define LAST_STRETCH_NS (500 * SLEET_US_NS)
#define SLEEP_MAX_NS (50 * SLEET_MS_NS)

/* Sleeping, not spinning: the keeper may need this very CPU. */
#define KEEPER_POLL_NS (200 * SLEET_US_NS)

sleet_hindrance sleet_tick_hindrance(const sleet_clock *clock, sleet_moment moment, int64_t tick)
{
    if (tick > moment.fence.last_tick)
        return sleet_hopeless(SLEET_EEXHAUSTED);
    int64_t ticks = sleet_min(tick - moment.tick - 1, INT64_MAX / 2 / clock->tick_ns);
    return (sleet_hindrance){SLEET_EAGAIN, SLEET_ECLOCK, moment.left_ns + ticks * clock->tick_ns};
}

sleet_hindrance sleet_fence_hindrance(const sleet_clock *clock, sleet_moment moment,
                                      int64_t earliest)
{
    const sleet_fence *fence = &moment.fence;
    if (fence->refusal != SLEET_ECLOCK && moment.tick > fence->last_tick)
        return sleet_hopeless(SLEET_EEXHAUSTED);
    if (fence->refusal)
        return (sleet_hindrance){fence->refusal, fence->refusal, SLEET_FOR_KEEPER};
    if (moment.tick < earliest)
        return sleet_tick_hindrance(clock, moment, earliest);
    SLEET_PROBE(fence, moment.tick, fence->mark);
    return (sleet_hindrance){fence->failing ? SLEET_ELEASE : SLEET_EAGAIN, SLEET_ELEASE,
                             SLEET_FOR_KEEPER};
}

static int64_t pause_for(int64_t lasts_ns, int64_t left_ns)
{
    if (lasts_ns == SLEET_FOR_KEEPER)
        return sleet_sleep_ns(sleet_min(KEEPER_POLL_NS, left_ns));
    if (lasts_ns <= SPIN_MAX_NS)
        return sleet_spin_ns(lasts_ns);
    return sleet_sleep_ns(sleet_min(lasts_ns - LAST_STRETCH_NS, SLEEP_MAX_NS));
}

int sleet_wait(const sleet *gen, const sleet_hindrance *hindrance, int64_t *waited_ns)
{
    int64_t lasts_ns = hindrance->lasts_ns;
    int64_t left_ns = gen->options.timeout_ns - *waited_ns;
    if (lasts_ns == SLEET_FOR_EVER ||
        (lasts_ns == SLEET_FOR_KEEPER && gen->options.keeper == SLEET_MANUAL))
        return hindrance->code_at_timeout;
    if (left_ns <= 0 || lasts_ns > left_ns) {
        /* The clock is not to blame for a timeout that is shorter than a tick. */
        bool too_short = lasts_ns > 0 && lasts_ns <= gen->clock.tick_ns &&
                         gen->options.timeout_ns < gen->clock.tick_ns;
        return too_short ? SLEET_EAGAIN : hindrance->code_at_timeout;
    }

    if (*waited_ns == 0) {
        sleet_cell *cell = sleet_cell_of(&gen->lanes, sleet_arch_cpu());
        sleet_arch_increment(&cell->waits);
        SLEET_PROBE(wait, hindrance->code_at_timeout, lasts_ns);
    }
    *waited_ns += pause_for(lasts_ns, left_ns);
    return 0;
}
