#include "recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "accidents.h"
#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "examination.h"
#include "hindrances.h"
#include "journal.h"
#include "plan.h"

/* Two calibrations and a tick, with room to spare; less than most windows. */
#define REOPENING_NS (30 * SLEET_MS_NS)

static void run_in(process *host, void (*run)(void))
{
    task_join(task_start(host, scenario_draw_cpu(), run));
}

static void sleep_until(int64_t ns)
{
    task_sleep(sleet_max(ns - tasks_now_ns, 0));
}

/* An open or a close that never ends fails its time limit. */
static void await_steady_processes(void)
{
    for (int i = 0; i < scenario.processes; i++)
        while (!processes[i].is_steady || (processes[i].life && processes[i].life->callers))
            task_sleep(scenario.window_ns / 8);
}

/* Sets the wall clock right where waiting it out would take too long. */
static void correct_wall_clock(void)
{
    int64_t set_back_ns = clocks_set_back_ns();
    if (set_back_ns > sleet_min(2 * scenario.window_ns, SLEET_SECOND_NS)) {
        TRACE("the wall clock is set right");
        clocks_step_wall(set_back_ns);
    }
    hindrances_note_fault(clocks_set_back_ns() + clocks_patience_ns());
}

/* With keeper=manual, one member has to call sleet_maintain. The others may go on idling. */
static void give_each_segment_a_keeper(void)
{
    for (int i = 0; i < scenario.processes; i++) {
        if (processes[i].life && !hindrances_has_keeper(processes[i].life)) {
            process_start_maintaining(&processes[i]);
            hindrances_note_fault(0);
        }
    }
}

/* The time that promise 8 allows. */
static void await_recovery(void)
{
    sleep_until(hindrances_end_ns() + 2 * scenario.window_ns + hindrances_slack_ns());
}

/* A second for the clock, and a step back is worked off at a tenth. */
static int64_t settling_ns(void)
{
    return SLEET_SECOND_NS + 10 * clocks_set_back_ns() + clocks_patience_ns();
}

static sleet_statistics statistics_of(const life *open)
{
    sleet_statistics statistics;
    REQUIRE(sleet_stats(open->gen, &statistics, sizeof statistics) == 0, "sleet_stats failed");
    return statistics;
}

static void note_stall(void)
{
    life *own = this_task->process->life;
    own->must_restart = statistics_of(own).stalled;
}

static void restart(void)
{
    REACHED(RESTARTED);
    life plan = plan_again(this_task->process->life);
    sleet_error error;
    process_close();
    process_open(&plan, &error); /* a rival may have been waiting for the machine ID */
    hindrances_note_fault(0);
}

/* max_skew does not follow a step forward, and the error says to open again. That must work even
 * if the members do so one at a time. */
static void restart_stalled_generators(void)
{
    for (int i = 0; i < scenario.processes; i++)
        if (processes[i].life)
            run_in(&processes[i], note_stall);
    for (int i = 0; i < scenario.processes; i++)
        if (processes[i].life && processes[i].life->must_restart)
            run_in(&processes[i], restart);
    give_each_segment_a_keeper();
    await_recovery();
}

static void try_to_mint(void)
{
    life *own = this_task->process->life;
    own->last_result = calls_make(CALL_NEXT);
    if (own->last_result == SLEET_EAGAIN) { /* another member may have had this tick's last ID */
        task_sleep(scenario.tick_ms * SLEET_MS_NS);
        own->last_result = calls_make(CALL_NEXT);
    }
    REQUIRE(sleet_describe(own->gen, &own->description, sizeof own->description) == 0,
            "sleet_describe failed");
    snprintf(own->last_error, sizeof own->last_error, "%s", statistics_of(own).last_error);
}

static bool has_recovered(const life *open)
{
    return open->last_result > 0 || (scenario.runs_out && open->last_result == SLEET_EEXHAUSTED);
}

/* Every generator mints, unless others mint under the machine IDs that it could have. */
static void require_recovery(void)
{
    bool taken[MACHINE_LIMIT] = {false};
    for (int i = 0; i < scenario.processes; i++) {
        const life *open = processes[i].life;
        if (open)
            run_in(&processes[i], try_to_mint);
        for (int64_t n = 0; open && has_recovered(open) && n < open->machines; n++)
            taken[open->description.machine + n] = true;
    }
    for (int i = 0; i < scenario.processes; i++) {
        const life *open = processes[i].life;
        if (!open || has_recovered(open))
            continue;
        REACHED(KEPT_OUT);
        REQUIRE(open->last_result == SLEET_ELEASE && *open->last_error &&
                    hindrances_leave_no_machine(open, taken),
                "recovery: process %d does not mint: %s; its last error: %s", i,
                sleet_strerror((int)open->last_result), open->last_error);
    }
}

/* A generator that lost its machine ID to a rival gets its turn once the rival has closed. */
static void examine_survivors(void)
{
    for (bool any_left = true; any_left;) {
        require_recovery();
        if (scenario.phase == PHASE_RECOVERY) {
            task_sleep(settling_ns());
            scenario.phase = PHASE_EXAMINATION;
            scenario.point_ns = 1; /* so that one thread can drain a tick */
        }
        for (int i = 0; i < scenario.processes; i++)
            if (processes[i].life && has_recovered(processes[i].life))
                run_in(&processes[i], examination_run);
        any_left = false;
        for (int i = 0; i < scenario.processes; i++) {
            if (processes[i].life && has_recovered(processes[i].life))
                run_in(&processes[i], process_close);
            any_left |= processes[i].life != NULL;
        }
        hindrances_note_fault(0);
        if (any_left)
            await_recovery();
    }
}

static void open_twice(void)
{
    life plan = plan_draw();
    sleet_error error;
    int status = process_open(&plan, &error);
    if (scenario.runs_out) {
        REQUIRE(status == SLEET_EEXHAUSTED, "recovery: a layout that has run out opens");
        return;
    }
    REQUIRE(status == 0, "recovery: sleet_open: %s", error.message);
    if (plan.shares) /* an old segment's time may be ahead, and its counter unknown */
        task_sleep(settling_ns());
    process_close();
    int64_t start_ns = tasks_now_ns;
    REQUIRE(process_open(&plan, &error) == 0, "recovery: sleet_open: %s", error.message);
    REQUIRE(tasks_now_ns - start_ns < REOPENING_NS,
            "recovery: opening after a clean close took %" PRId64 " ns", tasks_now_ns - start_ns);
    examination_run();
    process_close();
}

void recovery_check(void)
{
    TRACE("the faults stop");
    scenario.phase = PHASE_RECOVERY;
    accidents_put_back();
    correct_wall_clock();
    await_steady_processes();
    hindrances_note_fault(0); /* the last opens may have displaced a holder */
    give_each_segment_a_keeper();
    await_recovery();
    if (scenario.max_skew_ns && clocks_has_stepped_forward())
        restart_stalled_generators();
    examine_survivors();
    run_in(&processes[0], open_twice);
}
