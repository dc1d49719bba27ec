#include "keeper/keeper.h"

#include <stdio.h>

#include "base/error.h"

#define ROUND_NS (100 * SLEET_MS_NS)

void sleet_keeper_init(sleet_keeper *keeper, sleet_clock *clock, sleet_registry *registry,
                       bool use_counter, int64_t floor_ms)
{
    *keeper = (sleet_keeper){.clock = clock, .report_mutex = PTHREAD_MUTEX_INITIALIZER};
    sleet_calibration_start(&keeper->calibration, use_counter);
    sleet_timeline_start(&keeper->timeline, registry->options->max_skew_ns);
    sleet_tenure_init(&keeper->tenure, registry, floor_ms);
}

/* Three quarters of the window are left at any time, so an outage of half of it goes unnoticed. */
static int64_t extension_period_ns(const sleet_keeper *keeper)
{
    return keeper->tenure.registry->window_ns / 4;
}

static bool fence_is_near(const sleet_keeper *keeper, int64_t now_ns)
{
    const sleet_tenure *tenure = &keeper->tenure;
    int64_t soon_ms = (now_ns + tenure->registry->window_ns / 2) / SLEET_MS_NS;
    return tenure->fence.mark < tenure->fence.last_tick &&
           tenure->fence.mark < sleet_layout_tick_at(&tenure->registry->options->layout, soon_ms);
}

static void note_stall(sleet_keeper *keeper)
{
    const sleet_timeline *timeline = &keeper->timeline;
    bool behind = timeline->stall == SLEET_WALL_BEHIND;
    sleet_set_error(
        &keeper->last_error, SLEET_ECLOCK,
        "the wall clock stepped %s by %.3f s, more than max_skew; minting waits until %s",
        behind ? "back" : "forward", (double)llabs(timeline->now_ns - timeline->wall_ns) / 1e9,
        behind ? "it has caught up" : "it is back, or the generator is opened again");
}

static void update_report(sleet_keeper *keeper)
{
    if (pthread_mutex_trylock(&keeper->report_mutex) != 0)
        return; /* the next round will do */
    const sleet_timeline *timeline = &keeper->timeline;
    sleet_report *report = &keeper->report;
    report->datacenter = keeper->tenure.grant.datacenter;
    report->machine = keeper->tenure.grant.machine;
    report->statistics = (sleet_statistics){
        .clock_offset_ns = timeline->now_ns - timeline->wall_ns,
        .steps_back = timeline->steps_back,
        .steps_forward = timeline->steps_forward,
        .registry_errors = keeper->registry_errors,
        .claims = keeper->tenure.claims,
        .counter_in_use = keeper->calibration.wanted && keeper->calibration.scale.span,
        .stalled = timeline->stall != SLEET_RUNNING,
    };
    snprintf(report->statistics.last_error, sizeof report->statistics.last_error, "%s",
             keeper->last_error.message);
    pthread_mutex_unlock(&keeper->report_mutex);
}

/* Nothing that can block lies between looking at the clocks and publishing: meanwhile, readers are
 * still on the old course. */
static void publish(sleet_keeper *keeper)
{
    sleet_stall before = keeper->timeline.stall;
    sleet_calibrate(&keeper->calibration);
    sleet_timeline_follow(&keeper->timeline);

    sleet_snapshot snapshot = {keeper->calibration.scale, keeper->timeline.course,
                               keeper->tenure.fence};
    if (keeper->timeline.stall != SLEET_RUNNING) {
        snapshot.fence.refusal = SLEET_ECLOCK;
        if (keeper->timeline.stall != before)
            note_stall(keeper);
    }
    update_report(keeper); /* first, so that a refused caller finds the cause there */
    sleet_snapshot_publish(&keeper->pool, &keeper->clock->snapshot, &snapshot);
}

static bool succeeded(sleet_keeper *keeper, int status, const sleet_error *error)
{
    if (status != 0) {
        keeper->registry_errors++;
        keeper->last_error = *error;
    }
    return status == 0;
}

static bool renew(sleet_keeper *keeper, int64_t now_ns)
{
    sleet_tenure *tenure = &keeper->tenure;
    sleet_error error = {0};
    if (sleet_tenure_is_held(tenure)) {
        if (succeeded(keeper, sleet_tenure_extend(tenure, now_ns, &error), &error))
            return true;
        if (sleet_tenure_is_held(tenure))
            return false;
        publish(keeper); /* stops minting now: claiming again may take a while */
    }
    bool may_end;
    return succeeded(keeper, sleet_tenure_claim(tenure, &may_end, &error), &error) &&
           succeeded(keeper, sleet_tenure_extend(tenure, now_ns, &error), &error);
}

int64_t sleet_keeper_step(sleet_keeper *keeper)
{
    /* On a copy: the course that counts is set after the registry has answered. */
    sleet_timeline ahead = keeper->timeline;
    sleet_timeline_follow(&ahead);
    int64_t boot_ns = ahead.course.boot_ns;
    bool stepped = ahead.steps_back + ahead.steps_forward !=
                   keeper->timeline.steps_back + keeper->timeline.steps_forward;
    if (boot_ns < keeper->next_step_ns && !stepped)
        return keeper->next_step_ns - boot_ns;

    int64_t period_ns = extension_period_ns(keeper);
    bool due = boot_ns >= keeper->next_extension_ns || fence_is_near(keeper, ahead.now_ns);
    bool renewed = due && renew(keeper, ahead.now_ns);
    if (due)
        keeper->next_extension_ns = renewed ? boot_ns + period_ns : 0;
    publish(keeper);

    boot_ns = keeper->timeline.course.boot_ns;
    keeper->next_step_ns = boot_ns + sleet_min(ROUND_NS, period_ns);
    if (keeper->next_extension_ns)
        keeper->next_step_ns = sleet_min(keeper->next_step_ns, keeper->next_extension_ns);
    return sleet_max(keeper->next_step_ns - boot_ns, 0);
}

sleet_report sleet_keeper_report(sleet_keeper *keeper)
{
    pthread_mutex_lock(&keeper->report_mutex);
    sleet_report report = keeper->report;
    pthread_mutex_unlock(&keeper->report_mutex);
    return report;
}
