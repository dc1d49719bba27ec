#include "process.h"

#include <stdlib.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "journal.h"
#include "plan.h"
#include "seams/files.h"

/* Threads mint in bursts at the same instants, which leaves a run time to cover many windows. */
enum { BURSTS = 40, CALLS_IN_A_BURST = 500 };

process processes[PROCESSES_MAX];

int process_number(const process *which)
{
    return (int)(which - processes);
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
            if (pins && !this_task->pinned)
                REQUIRE(sleet_pin(current->gen, this_task->cpu) == 0, "sleet_pin failed");
            failures += calls_make_any() < 0;
            current->callers--;
        }
    }
}

static void maintain(void)
{
    const life *current = this_task->process->life;
    while (!current->closing) {
        int64_t due_ns = sleet_maintain(current->gen);
        REQUIRE(due_ns >= 0, "sleet_maintain: %s", sleet_strerror((int)due_ns));
        if (!current->closing)
            task_sleep(due_ns);
    }
}

/* With no fault at all, a short open_timeout can end while another member writes the first mark. */
static bool was_too_hasty(const life *refused, int64_t took_ns, const sleet_error *error)
{
    return refused->shares && error->code == SLEET_ELEASE && took_ns >= refused->open_timeout_ns &&
           strstr(error->message, "is still waiting for the registry");
}

static void count_refusal(const life *refused, int64_t took_ns, const sleet_error *error)
{
    if (error->code == SLEET_EBUSY)
        REACHED(OPEN_BUSY);
    else if (error->code == SLEET_ECLOCK)
        REACHED(OPEN_CLOCK);
    else if (error->code == SLEET_EIO && scenario.faults & (FAULT_DISK_ERROR | FAULT_REVOCATION))
        REACHED(OPEN_IO);
    else if (error->code == SLEET_EINVAL && strstr(error->message, "its members have"))
        REACHED(OPEN_DISAGREES);
    else if (error->code == SLEET_ELEASE || error->code == SLEET_EIO)
        REQUIRE((scenario.shares && scenario.faults & FAULTS_THAT_CLOSE_THE_FENCE) ||
                    was_too_hasty(refused, took_ns, error),
                "sleet_open: %s", error->message);
    else
        REQUIRE(error->code == SLEET_EEXHAUSTED && scenario.runs_out, "sleet_open: %s",
                error->message);
}

static void count_opening(const sleet_description *description)
{
    REACHED(OPENED);
    if (description->lanes == LANES_MAX)
        REACHED(MOST_LANES);
    if (strcmp(description->order, "strict") == 0)
        REACHED(STRICT);
    if (strcmp(description->commit, "rseq") == 0)
        REACHED(RSEQ);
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
    int64_t start_ns = clocks_boot_ns();
    sleet *gen = sleet_open(fresh->options, error);
    TRACE("process %d: %s", process_number(own), gen ? "open" : error->message);
    journal_digest(error->code);
    if (!gen) {
        own->life = NULL;
        count_refusal(fresh, clocks_boot_ns() - start_ns, error);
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
    if (fresh->manual)
        fresh->keeper = task_start(own, scenario_draw_cpu(), maintain);
    return 0;
}

void process_close(void)
{
    process *own = this_task->process;
    life *current = own->life;
    current->closing = true;
    for (int64_t pause_ns = SLEET_US_NS; current->callers; pause_ns += pause_ns / 4)
        task_sleep(pause_ns);
    if (current->manual) {
        task_wake(current->keeper);
        task_join(current->keeper);
    }
    TRACE("process %d closes", process_number(own));
    sleet_close(current->gen);
    own->life = NULL;
    REACHED(CLOSED);
}

/* Some lives end at once, having minted little or nothing. */
static void live(void)
{
    life *current = this_task->process->life;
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
    tasks_kill(victim);
    files_close_all(victim);
    process_start(victim);
}
