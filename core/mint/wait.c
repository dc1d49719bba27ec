#include "mint/wait.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/probes.h"
#include "ids/spell.h"
#include "mint/thread_cache.h"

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

/* ---- Causes that a call's code does not tell ------------------------------------------------- */

enum { NO_CAUSE, TIME_AHEAD, ID_AHEAD, DAMAGED };

/* Whether the caller's time or ID is further ahead than a call may wait. While the generator's
 * clock is stalled, that is to blame. */
static sleet_refusal judge(const sleet_minter *minter, const sleet_request *request,
                           const sleet_moment *moment)
{
    const sleet_layout *layout = &minter->options->layout;
    bool is_time = request->at_ns != SLEET_NOW;
    uint64_t given = is_time ? (uint64_t)request->at_ns : request->after;
    int64_t tick = is_time ? sleet_layout_tick_at(layout, request->at_ns / SLEET_MS_NS)
                           : (int64_t)(given >> minter->lanes.geometry.time_shift);
    if (moment->fence.refusal || moment->tick < 0 || tick - 1 <= moment->tick)
        return (sleet_refusal){0};
    sleet_wide ahead_ns =
        (sleet_wide)(uint64_t)(tick - 1 - moment->tick) * (uint64_t)minter->tick_ns +
        (uint64_t)moment->left_ns;
    if (ahead_ns <= (uint64_t)minter->options->timeout_ns)
        return (sleet_refusal){0};
    uint64_t ahead_ms =
        ahead_ns >> 64 ? UINT64_MAX / SLEET_MS_NS : (uint64_t)ahead_ns / SLEET_MS_NS;
    return (sleet_refusal){is_time ? TIME_AHEAD : ID_AHEAD, given, .ahead_ms = ahead_ms};
}

static int explain(const sleet_minter *minter, const sleet_refusal *refusal, sleet_error *error)
{
    if (refusal->cause == DAMAGED)
        return sleet_fail(error, SLEET_EIO,
                          "the generator's memory is damaged, probably by a stray write; close it, "
                          "in every process that shares it, and open it again");
    bool is_time = refusal->cause == TIME_AHEAD;
    sleet_keeper_state state;
    sleet_latch_read(minter->latch, &state, sizeof state);
    const char *advice =
        state.timeline.behind_since_ns
            ? "the wall clock has stepped forward, and the generator has not followed it yet"
        : is_time
            ? "check that it is Unix nanoseconds in UTC, not TAI or local time"
            : "check that it has this layout and epoch, and the clock of the host that made it";
    return sleet_fail(error, SLEET_ECLOCK,
                      "the %s that the caller gave, %" PRIu64
                      ", is %s ahead of the generator's clock, and "
                      "timeout is %s; %s",
                      is_time ? "time" : "ID", refusal->given,
                      sleet_spell_duration((int64_t)refusal->ahead_ms).text,
                      sleet_spell_duration(minter->options->timeout_ns / SLEET_MS_NS).text, advice);
}

/* Two threads may write at once, and leave a mix of their numbers: it is only a message. */
static void note(sleet_minter *minter, sleet_refusal refusal)
{
    sleet_refusal *noted = &minter->process->refusal;
    if (refusal.cause != NO_CAUSE) {
        sleet_keeper_state state;
        sleet_latch_read(minter->latch, &state, sizeof state);
        sleet_arch_store(&noted->registry_errors, state.registry_errors);
        sleet_arch_store(&noted->given, refusal.given);
        sleet_arch_store(&noted->ahead_ms, refusal.ahead_ms);
    }
    if (sleet_arch_load(&noted->cause) != refusal.cause)
        sleet_arch_store(&noted->cause, refusal.cause);
}

int sleet_refuse_as_damaged(sleet_minter *minter)
{
    note(minter, (sleet_refusal){.cause = DAMAGED});
    return SLEET_EIO;
}

int sleet_refuse(sleet_minter *minter, int code, const sleet_request *request,
                 const sleet_moment *moment)
{
    if (code == SLEET_EIO)
        return sleet_refuse_as_damaged(minter);
    sleet_refusal refusal =
        code == SLEET_EFORKED ? (sleet_refusal){0} : judge(minter, request, moment);
    if (refusal.cause == NO_CAUSE && code == SLEET_EAGAIN)
        return code;
    note(minter, refusal);
    /* A caller that tried again on SLEET_EAGAIN would do so for as long as its time is ahead. */
    return code == SLEET_EAGAIN ? SLEET_ECLOCK : code;
}

bool sleet_report_refusal(const sleet_minter *minter, sleet_statistics *statistics)
{
    const sleet_refusal *noted = &minter->process->refusal;
    sleet_refusal refusal = {sleet_arch_load(&noted->cause), sleet_arch_load(&noted->given),
                             sleet_arch_load(&noted->ahead_ms),
                             sleet_arch_load(&noted->registry_errors)};
    if (refusal.cause == NO_CAUSE || statistics->stalled ||
        refusal.registry_errors != statistics->registry_errors)
        return false;
    sleet_error error;
    (void)explain(minter, &refusal, &error);
    snprintf(statistics->last_error, sizeof statistics->last_error, "%s", error.message);
    return true;
}

static int check(sleet *gen, int64_t given, sleet_request request, sleet_error *error)
{
    sleet_minter *minter = sleet_minter_of(gen);
    int status = given < 0 ? SLEET_EINVAL : sleet_prepare_process(minter);
    if (status != 0)
        return sleet_fail(error, status, "%s",
                          given < 0 ? "a time or an ID cannot be negative"
                                    : sleet_strerror(status));
    if (!minter->latch) /* a manual clock follows its caller */
        return 0;
    sleet_moment moment;
    sleet_read_moment(minter, (sleet_reading){.cpu = UINT32_MAX}, &moment);
    sleet_refusal refusal = judge(minter, &request, &moment);
    return refusal.cause == NO_CAUSE ? 0 : explain(minter, &refusal, error);
}

int sleet_check_time(sleet *gen, int64_t unix_ns, sleet_error *error)
{
    return check(gen, unix_ns, (sleet_request){.at_ns = unix_ns}, error);
}

int sleet_check_id(sleet *gen, int64_t id, sleet_error *error)
{
    return check(gen, id, (sleet_request){.after = (uint64_t)id, .at_ns = SLEET_NOW}, error);
}
