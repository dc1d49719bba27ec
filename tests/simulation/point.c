#include "point.h"

#include <inttypes.h>

#include "calls.h"
#include "chance.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "scenario.h"
#include "segments.h"
#include "time_limits.h"

enum { STRIKE_ODDS = 20000 };

/* The latch and the change of claims are tested only by readers that stop for rounds on end. */
static bool stalls_reader(void)
{
    return scenario.stalls_readers && segments_is_reading() &&
           chance_one_in(sleet_min(scenario.stall_odds / 4, 100));
}

static void stall(int64_t shortest_ns)
{
    REACHED(STALL);
    int64_t ns = faults_draw_delay_ns(shortest_ns);
    this_task->stall_end_ns = tasks_now_ns + ns;
    if (!this_task->call) { /* a minting thread holds up no other */
        TRACE("stalled for %" PRId64 " ns", ns);
        hindrances_note_delay(this_task->process, ns);
    }
    task_sleep(ns);
}

void point_tempt_signal(void)
{
    if (scenario_allows(FAULT_SIGNAL) && this_task->call && chance_one_in(scenario.signal_odds))
        calls_handle_signal();
}

static void disturb(task *self)
{
    if (scenario_allows(FAULT_STALL) && stalls_reader())
        stall(scenario.window_ns / 4);
    if (scenario_allows(FAULT_STALL) && chance_one_in(scenario.stall_odds))
        stall(SLEET_US_NS);
    if (scenario_allows(FAULT_MIGRATION) && !self->pinned &&
        chance_one_in(scenario.migration_odds)) {
        REACHED(MIGRATION);
        self->cpu = scenario_draw_cpu();
    }
    point_tempt_signal();
    if (chance_one_in(STRIKE_ODDS))
        faults_strike(~0U);
}

void point_pass(void)
{
    task *self = this_task;
    tasks_now_ns += scenario.point_ns;
    if (self->call)
        calls_count_point();
    else
        time_limits_count_point();

    if (scenario.phase == PHASE_FAULTS)
        disturb(self);
    if (chance_one_in(scenario.switch_odds))
        task_sleep(chance_between(0, 8 * scenario.point_ns));
}

void point_pass_at_disk(void)
{
    point_pass();
    if (chance_one_in(scenario.disk_odds))
        faults_strike(FAULT_CRASH | FAULT_POWER_CUT | FAULT_REVOCATION | FAULT_REMOVAL);
    segments_tempt_fate();
}

int64_t point_sleep(int64_t ns)
{
    int64_t start_ns = tasks_now_ns;
    task_note_rest();
    if (this_task->call)
        calls_count_wait(ns);
    else
        time_limits_count_wait(ns);
    task_sleep(ns + chance_between(1, sleet_max(50 * scenario.point_ns, 1)));
    return tasks_now_ns - start_ns;
}
