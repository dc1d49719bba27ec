#include "process.h"

#include <stdlib.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "plan.h"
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
