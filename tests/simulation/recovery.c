#include "recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "process.h"

/* ---- A quiet host: every call is served, and each tick is shared out ------------------------- */

/* How far generator time may be from the wall clock, and a little more. */
#define EDGE_NS (60 * SLEET_US_NS)

/* Longer than a tick scale holds. */
#define QUIET_NS (450 * SLEET_MS_NS)

static int64_t drained;

/* A stream's scale serves every CPU, so its time is only as right as their counters agree. */
static bool examines_streams(void)
{
    return !clocks_were_skewed_since(0);
}

/* A lane's CPU has its counter checked, but not again while the lane keeps its quick path. */
static bool examines_lanes(const life *own)
{
    return own->description.streams ? !clocks_were_skewed_since(own->lineage->made_ns)
                                    : examines_streams();
}

/* Sleeps until so long after the start of the next tick. */
static void await_tick(int64_t offset_ns)
{
    int64_t tick_ns = scenario.tick_ms * SLEET_MS_NS;
    task_sleep(tick_ns - (clocks_wall_ns() - scenario.epoch_ms * SLEET_MS_NS) % tick_ns +
               offset_ns);
}

/* Each in a tick of its own, and near an edge, where an error of the clock shows. */
static void check_calls(void)
{
    int kinds = examines_streams() ? CALL_KINDS : CALL_STREAM_NEXT;
    for (int round = 0; round < 2 * kinds; round++) {
        await_tick(EDGE_NS);
        await_tick(round < kinds ? EDGE_NS : scenario.tick_ms * SLEET_MS_NS - EDGE_NS);
        do
            this_task->cpu = scenario_draw_cpu();
        while (!examines_streams() && !scenario_has_lane(this_task->cpu));
        int64_t result = calls_make((call_kind)(round % kinds));
        REQUIRE(scenario.runs_out ? result == SLEET_EEXHAUSTED : result > 0, "recovery: %s",
                result > 0 ? "an ID after the layout's end" : sleet_strerror((int)result));
    }
}

static void drain(void)
{
    REQUIRE(sleet_pin(this_task->process->life->gen, this_task->cpu) == 0, "sleet_pin failed");
    /* Time stands still, or the widest tick would end before one thread had used it up. */
    scenario.point_ns = 0;
    for (drained = 0; calls_make(CALL_TRY_NEXT) > 0;)
        drained++;
    scenario.point_ns = 1;
}

static void require_share(uint32_t cpu, int64_t expected, const char *whose)
{
    task_join(task_start(this_task->process, cpu, drain));
    REQUIRE(drained == expected, "share: %s got %" PRId64 " IDs of a tick, not %" PRId64, whose,
            drained, expected);
}

static void require_stream_shares(const sleet_description *description)
{
    for (int64_t key = 0; key < description->streams && examines_streams(); key++) {
        for (drained = 0; calls_make_on(CALL_STREAM_TRY_NEXT, (uint64_t)key) > 0;)
            drained++;
        REQUIRE(drained == description->block,
                "share: a stream got %" PRId64 " IDs of a tick, not %" PRId64, drained,
                description->block);
        REACHED(STREAM_SHARE);
    }
}

/* One thread takes all that it can get; then a guest, the streams, and threads pinned to the next
 * lanes. */
static void check_shares(const sleet_description *description)
{
    int first = (int)chance_between(0, scenario.lanes - 1);
    for (int64_t key = 0; key < description->streams && examines_streams(); key++)
        calls_make_on(CALL_STREAM_NEXT, (uint64_t)key); /* finding it may use an ID */
    await_tick(EDGE_NS); /* the last batch may have run into this one */
    await_tick(EDGE_NS);
    bool strict = strcmp(description->order, "strict") == 0;
    require_share(scenario_cpu_of_lane(first), (1 + description->spares) * description->block,
                  "the first thread");
    require_share(scenario_guest_cpu(), 0, "a late guest");
    require_stream_shares(description);
    if (strict)
        return;
    for (int i = 1; i < sleet_min(scenario.lanes, 4); i++) {
        require_share(scenario_cpu_of_lane((first + i) % scenario.lanes), description->block,
                      "a pinned thread");
        REACHED(SHARE);
    }
}

static sleet_statistics statistics_of(const life *open)
{
    sleet_statistics statistics;
    REQUIRE(sleet_stats(open->gen, &statistics, sizeof statistics) == 0, "sleet_stats failed");
    return statistics;
}

/* The keeper renews the scales. */
static void check_quiet_call(const life *own)
{
    bool uses_counter = statistics_of(own).counter_in_use;
    if (!own->description.streams || !uses_counter || !examines_streams() || !chance_one_in(3))
        return;
    /* A slow counter's first rate is rough. The keeper's next measurement may therefore break the
     * chain of scales, after which a lane takes the slow path once. */
    task_sleep(200 * SLEET_MS_NS);
    this_task->cpu = scenario_cpu_of_lane(0);
    call_kind kind = chance_one_in(2) ? CALL_NEXT : CALL_STREAM_NEXT;
    await_tick(EDGE_NS);
    calls_make_on(kind, 0);
    task_sleep(QUIET_NS);
    const uint64_t *quick = &journal->counts[kind == CALL_NEXT ? EVENT_SCALED : EVENT_STREAM_QUICK];
    uint64_t before = *quick;
    calls_make_on(kind, 0);
    REQUIRE(*quick > before, "a quiet lane or stream takes the slow path");
    REACHED(QUIET);
}

/* On a thread of the generator's process. */
static void examination_run(void)
{
    const life *own = this_task->process->life;
    if (!examines_lanes(own) || (clocks_may_be_ignored() && statistics_of(own).clock_offset_ns < 0))
        return;
    REACHED(EXAMINED);
    check_calls();
    if (scenario.runs_out)
        return;
    check_shares(&this_task->process->life->description);
    check_quiet_call(this_task->process->life);
}

/* ---- Recovery -------------------------------------------------------------------------------- */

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
