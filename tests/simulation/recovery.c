#include "recovery.h"

#include <inttypes.h>

#include "chance.h"
#include "clocks.h"
#include "examination.h"
#include "faults.h"
#include "journal.h"
#include "plan.h"
#include "seams/files.h"
#include "segments.h"

/* Two calibrations and a tick, with room to spare; less than most windows. */
#define REOPENING_NS (30 * SLEET_MS_NS)

static void run_in(process *host, void (*run)(void))
{
    task_join(task_start(host, scenario_draw_cpu(), run));
}

static void await_steady_processes(void)
{
    task_sleep(sleet_max(faults_last_delay_end_ns() - tasks_now_ns, 0));
    int64_t deadline_ns = tasks_now_ns + 3 * scenario.window_ns + 5 * SLEET_SECOND_NS;
    for (int i = 0; i < scenario.processes; i++) {
        while (!processes[i].is_steady || (processes[i].life && processes[i].life->callers)) {
            REQUIRE(tasks_now_ns < deadline_ns, "recovery: process %d hangs", i);
            task_sleep(scenario.window_ns / 8);
        }
    }
}

/* Sets the wall clock right where waiting it out would take too long. */
static bool correct_wall_clock(void)
{
    int64_t set_back_ns = clocks_set_back_ns();
    if (set_back_ns <= sleet_min(2 * scenario.window_ns, SLEET_SECOND_NS))
        return false;
    TRACE("the wall clock is set right");
    clocks_step_wall(set_back_ns);
    return true;
}

/* A claim that is made again has to wait for the mark of the last. */
static void await_claims(void)
{
    if (scenario.faults & FAULT_REVOCATION)
        task_sleep(scenario.window_ns + scenario.tick_ms * SLEET_MS_NS + SLEET_SECOND_NS / 2);
}

/* A generator that lost its machine ID to a rival gets its turn once the rival has closed. */
static void examine_survivors(void)
{
    for (;;) {
        process *open = NULL, *holder = NULL;
        for (int i = 0; i < scenario.processes; i++) {
            open = processes[i].life ? &processes[i] : open;
            holder = files_holds_claim(&processes[i]) ? &processes[i] : holder;
        }
        if (!open)
            return;
        REQUIRE(holder, "recovery: process %d has no claim, and no rival", process_number(open));
        run_in(holder, examination_run);
        run_in(holder, process_close);
        await_claims();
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
        task_sleep(SLEET_SECOND_NS + 10 * clocks_set_back_ns());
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
    segments_free_lost_copies();
    bool stepped_forward = correct_wall_clock() || scenario.faults & FAULT_STEP_FORWARD;
    await_steady_processes();

    /* max_skew does not follow a step forward: the way out is to open again. */
    for (int i = 0; i < scenario.processes; i++)
        if (scenario.max_skew_ns && stepped_forward && processes[i].life)
            run_in(&processes[i], process_close);

    /* A second for the clock, and a step back is worked off at a tenth. */
    task_sleep(SLEET_SECOND_NS + 10 * clocks_set_back_ns());
    await_claims();
    scenario.phase = PHASE_EXAMINATION;
    scenario.point_ns = 1; /* so that one thread can drain a tick */
    examine_survivors();
    run_in(&processes[0], open_twice);
}
