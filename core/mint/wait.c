#include "mint/wait.h"

#include "base/probes.h"

/* A sleep can overrun by tens of microseconds, and on an idle core by more. So a wait for the next
 * millisecond spins, and a longer one sleeps up to its last stretch. */
#define SPIN_MAX_NS SLEET_MS_NS
#define LAST_STRETCH_NS (500 * SLEET_US_NS)
#define SLEEP_MAX_NS (50 * SLEET_MS_NS)

/* Sleeping, not spinning: the keeper may need this very CPU. */
#define KEEPER_POLL_NS (200 * SLEET_US_NS)

enum { FOR_KEEPER = -1, FOR_EVER = -2 };

typedef struct {
    int code_at_once; /* for a call that may not wait */
    int code_at_timeout;
    int64_t lasts_ns; /* until the clock ends it; or FOR_KEEPER, FOR_EVER */
} hindrance;

static hindrance diagnose(const sleet_finding *finding, int64_t tick_ns)
{
    const sleet_moment *moment = &finding->moment;
    const sleet_fence *fence = &moment->fence;
    if (finding->outcome == SLEET_LANES_FORKED)
        return (hindrance){SLEET_EFORKED, SLEET_EFORKED, FOR_EVER};
    if (fence->refusal != SLEET_ECLOCK &&
        sleet_max(moment->tick, finding->earliest) > fence->last_tick)
        return (hindrance){SLEET_EEXHAUSTED, SLEET_EEXHAUSTED, FOR_EVER};
    if (fence->refusal)
        return (hindrance){fence->refusal, fence->refusal, FOR_KEEPER};
    if (moment->tick < finding->earliest) {
        int64_t ticks = sleet_min(finding->earliest - moment->tick - 1, INT64_MAX / 2 / tick_ns);
        return (hindrance){SLEET_EAGAIN, SLEET_ECLOCK, moment->left_ns + ticks * tick_ns};
    }
    SLEET_PROBE(fence, moment->tick, fence->mark);
    return (hindrance){fence->failing ? SLEET_ELEASE : SLEET_EAGAIN, SLEET_ELEASE, FOR_KEEPER};
}

static int64_t pause_for(int64_t lasts_ns, int64_t left_ns)
{
    if (lasts_ns == FOR_KEEPER)
        return sleet_sleep_ns(sleet_min(KEEPER_POLL_NS, left_ns));
    if (lasts_ns <= SPIN_MAX_NS)
        return sleet_spin_ns(lasts_ns);
    return sleet_sleep_ns(sleet_min(lasts_ns - LAST_STRETCH_NS, SLEEP_MAX_NS));
}

int sleet_wait(const sleet *gen, const sleet_finding *finding, int64_t *waited_ns)
{
    if (finding->outcome == SLEET_PERMIT_STALE)
        return 0;
    hindrance cause = diagnose(finding, gen->clock.tick_ns);
    if (!waited_ns)
        return cause.code_at_once;

    int64_t lasts_ns = cause.lasts_ns;
    int64_t left_ns = gen->options.timeout_ns - *waited_ns;
    if (lasts_ns == FOR_EVER || (lasts_ns == FOR_KEEPER && gen->options.keeper == SLEET_MANUAL))
        return cause.code_at_timeout;
    if (left_ns <= 0 || lasts_ns > left_ns) {
        /* The clock is not to blame for a timeout that is shorter than a tick. */
        bool too_short = lasts_ns > 0 && lasts_ns <= gen->clock.tick_ns &&
                         gen->options.timeout_ns < gen->clock.tick_ns;
        return too_short ? SLEET_EAGAIN : cause.code_at_timeout;
    }

    if (*waited_ns == 0) {
        sleet_cell *cell = sleet_cell_of(&gen->lanes, sleet_arch_cpu());
        sleet_arch_increment(&cell->waits);
        SLEET_PROBE(wait, cause.code_at_timeout, lasts_ns);
    }
    *waited_ns += pause_for(lasts_ns, left_ns);
    return 0;
}
