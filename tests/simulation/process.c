#include "process.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "seams/files.h"
#include "time_limits.h"

/* Threads mint in bursts at the same instants, which leaves a run time to cover many windows. */
enum { BURSTS = 40, CALLS_IN_A_BURST = 500 };

process processes[PROCESSES_MAX];

int process_number(const process *which)
{
    return (int)(which - processes);
}

int process_sandbox(const process *which)
{
    return scenario.sandboxes[process_number(which)];
}

/* Just before a tick ends, where the races are. */
static void await_burst(void)
{
    int64_t tick_ns = scenario.tick_ms * SLEET_MS_NS;
    int64_t period_ns = (scenario.duration_ns / BURSTS / tick_ns + 1) * tick_ns;
    int64_t wall_ns = clocks_wall_ns();
    int64_t burst = wall_ns / period_ns + 2;
    uint64_t points_ahead = chance_scatter((uint64_t)burst) % 1000;
    int64_t start_ns = burst * period_ns - (int64_t)points_ahead * scenario.point_ns;
    task_sleep(start_ns - wall_ns > period_ns ? start_ns - wall_ns - period_ns
                                              : start_ns - wall_ns);
}

static void work(void)
{
    const process *own = this_task->process;
    bool pins = chance_one_in(3);
    for (await_burst(); scenario.phase == PHASE_FAULTS; await_burst()) {
        int64_t calls = chance_spread(1, CALLS_IN_A_BURST / scenario.threads + 1);
        for (int failures = 0; calls > 0 && failures < 3 && scenario.phase == PHASE_FAULTS;
             calls--) {
            life *current = own->life;
            if (!current || !current->gen || current->closing)
                break;
            current->callers++;
            if (pins && !this_task->pinned && !current->only_streams)
                REQUIRE(sleet_pin(current->gen, this_task->cpu) == 0 || current->shuts_down,
                        "sleet_pin failed");
            failures += calls_make_any() < 0;
            current->callers--;
        }
    }
}

static void maintain(void)
{
    const life *current = this_task->process->life;
    while (!current->closing) {
        time_limits_begin("sleet_maintain", 0);
        int64_t due_ns = sleet_maintain(current->gen);
        time_limits_end();
        if (due_ns == SLEET_ECLOSED && current->shuts_down)
            return;
        REQUIRE(due_ns >= 0, "sleet_maintain: %s", sleet_strerror((int)due_ns));
        if (!current->closing)
            task_sleep(due_ns);
    }
}

void process_start_maintaining(process *host)
{
    host->life->idles = false;
    host->life->keeper = task_start(host, scenario_draw_cpu(), maintain);
}

/* Only the codes that sleet.h lists, and SLEET_EIO only for a cause. */
static void check_refusal(const life *refused, int64_t start_ns, const sleet_error *error)
{
    if (error->code == SLEET_EBUSY)
        REACHED(OPEN_BUSY);
    else if (error->code == SLEET_ECLOCK)
        REACHED(OPEN_CLOCK);
    else if (error->code == SLEET_EIO && start_ns <= hindrances_deadline_ns(refused))
        REACHED(OPEN_IO);
    else if (error->code == SLEET_EINVAL && strstr(error->message, "its members have"))
        REACHED(OPEN_DISAGREES);
    else
        REQUIRE(error->code == SLEET_EEXHAUSTED && scenario.runs_out,
                "sleet_open gives %d without cause: %s", error->code, error->message);
}

static void count_opening(const sleet_description *description)
{
    REACHED(OPENED);
    if (description->lanes == LANES_MAX)
        REACHED(MOST_LANES);
    if (strcmp(description->order, "strict") == 0)
        REACHED(STRICT);
    if (description->machines > 1)
        REACHED(MACHINES);
}

int process_open(const life *plan, sleet_error *error)
{
    process *own = this_task->process;
    life *fresh = own->life = malloc(sizeof *fresh); /* never freed: its address is its name */
    REQUIRE(fresh, "no room for a generator");
    *fresh = *plan;
    TRACE("process %d opens %s", process_number(own), fresh->options);
    int64_t start_ns = tasks_now_ns;
    time_limits_begin("sleet_open", fresh->open_timeout_ns);
    sleet *gen = sleet_open(fresh->options, error);
    time_limits_end();
    TRACE("process %d: %s", process_number(own), gen ? "open" : error->message);
    journal_digest(error->code);
    if (!gen) {
        hindrances_note_leaving(fresh);
        own->life = NULL;
        check_refusal(fresh, start_ns, error);
        return error->code;
    }
    REQUIRE(sleet_describe(gen, &fresh->description, sizeof fresh->description) == 0,
            "sleet_describe failed");
    count_opening(&fresh->description);
    sleet_statistics statistics;
    REQUIRE(sleet_stats(gen, &statistics, sizeof statistics) == 0, "sleet_stats failed");
    if (fresh->lineage->highest_id && statistics.claims == 1)
        journal->counts[statistics.keeping ? EVENT_RESUMED : EVENT_JOINED]++;
    fresh->gen = gen;
    fresh->opened_ns = tasks_now_ns;
    if (fresh->idles) {
        REACHED(IDLE);
        hindrances_note_leaving(fresh);
    } else if (fresh->manual) {
        process_start_maintaining(own);
    }
    return 0;
}

void process_close(void)
{
    process *own = this_task->process;
    life *current = own->life;
    current->closing = true;
    hindrances_note_leaving(current);
    for (int64_t pause_ns = SLEET_US_NS; current->callers; pause_ns += pause_ns / 4)
        task_sleep(pause_ns);
    if (current->keeper) {
        task_wake(current->keeper);
        task_join(current->keeper);
    }
    TRACE("process %d closes", process_number(own));
    time_limits_begin("sleet_close", 0);
    sleet_close(current->gen);
    time_limits_end();
    own->life = NULL;
    REACHED(CLOSED);
}

void process_tempt_shutdown(void)
{
    life *own = this_task->process->life;
    if (!own->about_to_shut_down || !chance_one_in(8))
        return;
    task_wake(own->about_to_shut_down);
    task_sleep(chance_spread(1, 2000) * scenario.point_ns);
}

/* Mostly in the middle of a call. The threads go on calling, and rivals may open, until it is
 * closed. */
static void shut_down(life *current)
{
    current->about_to_shut_down = this_task;
    task_sleep(scenario.window_ns / 2);
    current->about_to_shut_down = NULL;
    TRACE("process %d shuts down", process_number(this_task->process));
    if (current->callers)
        REACHED(SHUTDOWN_OVERLAPS);
    current->shuts_down = true;
    hindrances_note_leaving(current);
    time_limits_begin("sleet_shutdown", 0);
    sleet_shutdown(current->gen);
    time_limits_end();
    current->has_shut_down = true;
    REQUIRE(!files_holds_claim(this_task->process), "shutdown: the record is still locked");
    calls_make_any();
    task_sleep(chance_spread(SLEET_US_NS, scenario.window_ns));
}

/* Some lives end at once, having minted little or nothing. */
static void live(void)
{
    life *current = this_task->process->life;
    /* Opening has waited out the tick of `after`, but a stream's quick path trusts the counter. */
    if (current->after)
        faults_set_counter_back();
    for (uint64_t key = 0; current->after && key < STREAMS_MAX; key++)
        calls_make_on(CALL_STREAM_NEXT, key);
    if (chance_one_in(2))
        calls_make_any();
    int64_t end_ns = tasks_now_ns;
    if (!chance_one_in(4))
        end_ns += chance_spread(scenario.window_ns / 4, 4 * scenario.duration_ns);
    while (tasks_now_ns < end_ns && scenario.phase == PHASE_FAULTS)
        task_sleep(sleet_min(end_ns - tasks_now_ns, scenario.window_ns));
    if (scenario.phase != PHASE_FAULTS)
        return;
    if (chance_one_in(2) && current->gen)
        calls_make_any();
    if (chance_one_in(2))
        shut_down(current);
    process_close();
}

static void run_main_thread(void)
{
    process *own = this_task->process;
    task_sleep(chance_spread(SLEET_US_NS, scenario.window_ns));
    for (int i = 0; i < scenario.threads; i++)
        task_start(own, scenario_draw_cpu(), work);
    while (scenario.phase == PHASE_FAULTS) {
        life plan = plan_draw();
        sleet_error error;
        if (process_open(&plan, &error) == 0) {
            live();
            continue;
        }
        own->retrying = this_task;
        task_sleep(chance_between(scenario.window_ns / 8, scenario.window_ns));
        own->retrying = NULL;
    }
    own->is_steady = true;
}

void process_start(process *fresh)
{
    *fresh = (process){0};
    task_start(fresh, scenario_draw_cpu(), run_main_thread);
}

void process_crash(process *victim)
{
    TRACE("process %d crashes", process_number(victim));
    hindrances_note_leaving(victim->life);
    tasks_kill(victim);
    files_close_all(victim);
    process_start(victim);
}

/* ---- The options of a generator, which differ in all that they may --------------------------- */

__attribute__((format(printf, 2, 3))) static void add(life *plan, const char *format, ...)
{
    size_t used = strlen(plan->options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->options + used, sizeof plan->options - used, format, arguments);
    va_end(arguments);
}

/* From the first few machine IDs, so that rivals and successors want the same ones. */
static void add_identity(life *plan)
{
    int64_t count = sleet_min(1 << scenario.bits[SLEET_FIELD_MACHINE], 4);
    plan->machines = chance_one_in(3) ? chance_between(1, sleet_min(count, 3)) : 1;
    plan->machine = chance_one_in(3) ? -1 : chance_between(0, sleet_min(count - plan->machines, 1));
    add(plan, " datacenter=%" PRId64 " machines=%" PRId64, scenario.datacenter, plan->machines);
    if (plan->machine < 0)
        add(plan, " machine=auto");
    else
        add(plan, " machine=%" PRId64, plan->machine);
    add(plan, " streams=%" PRId64, CHANCE_PICK(0, 0, 1, 2, STREAMS_MAX));
    add(plan, "%s", chance_one_in(5) ? " order=strict" : "");
    add(plan, "%s", chance_one_in(10) ? " clock=kernel" : "");
}

static void add_membership(life *plan)
{
    static life usual;
    if (!*usual.options)
        add_identity(&usual);
    add(plan, " share=%s/share-%d", scenario.scratch, process_sandbox(this_task->process));
    if (chance_one_in(8)) {
        add_identity(plan);
        return;
    }
    add(plan, "%s", usual.options);
    plan->machine = usual.machine;
    plan->machines = usual.machines;
}

static void add_limits(life *plan)
{
    plan->timeout_ns = CHANCE_PICK(0, 1, 3, 3, 12, 40) * SLEET_MS_NS;
    add(plan, " window=%" PRId64 "ns timeout=%" PRId64 "ns", scenario.window_ns, plan->timeout_ns);
    if (scenario.max_skew_ns)
        add(plan, " max_skew=%" PRId64 "ns", scenario.max_skew_ns);
    if (scenario.phase != PHASE_FAULTS)
        return;
    if (chance_one_in(2)) {
        plan->open_timeout_ns = chance_between(0, 2 * scenario.window_ns);
        add(plan, " open_timeout=%" PRId64 "ns", plan->open_timeout_ns);
    }
    /* Closing leaves such a floor in the registry, so it lies no further ahead than a mark. */
    if (chance_one_in(plan->shares ? 3 : 8)) {
        int64_t ahead_ns = chance_between(0, scenario.window_ns);
        plan->after = calls_draw_foreign_id(clocks_wall_ns() + ahead_ns);
        add(plan, " after=%" PRId64, plan->after);
    }
}

life plan_draw(void)
{
    life plan = {.manual = chance_one_in(5),
                 .open_timeout_ns = scenario.window_ns + 3 * SLEET_SECOND_NS};
    plan.shares = scenario.shares && !chance_one_in(6);
    plan.idles = plan.shares && scenario_allows(FAULT_IDLE_MEMBERS) && chance_one_in(3);
    plan.manual |= plan.idles;
    plan.only_streams = chance_one_in(5);
    add(&plan, "registry='%s' layout=%s epoch=%" PRId64 " tick=%" PRId64 "ms", scenario.registry,
        scenario.fields, scenario.epoch_ms, scenario.tick_ms);
    (plan.shares ? add_membership : add_identity)(&plan);
    add_limits(&plan);
    add(&plan, "%s", plan.manual ? " keeper=manual" : "");
    return plan;
}

life plan_again(const life *former)
{
    life plan = *former;
    plan.gen = NULL;
    plan.keeper = NULL;
    plan.segment = NULL;
    plan.lineage = NULL;
    memset(plan.streams, 0, sizeof plan.streams);
    return plan;
}
