#include "faults.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "chance.h"
#include "clocks.h"
#include "disk.h"
#include "hindrances.h"
#include "journal.h"
#include "process.h"
#include "run.h"
#include "scenario.h"
#include "seams/files.h"
#include "segments.h"

/* ---- What people do to a registry and its holders -------------------------------------------- */

/* The path of what has been moved away, or "". */
static char moved[PATH_MAX];

static const char *hiding_place(void)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/moved", scenario.scratch);
    return path;
}

void accidents_put_back(void)
{
    if (!*moved)
        return;
    REACHED(PUT_BACK);
    TRACE("%s is put back", moved);
    run_remove_tree(moved);
    REQUIRE(rename(hiding_place(), moved) == 0, "cannot put %s back", moved);
    *moved = '\0';
    disk_follow_names();
    hindrances_note_fault(0);
}

static void put_back_later(void)
{
    task_sleep(faults_draw_delay_ns(scenario.window_ns / 64));
    accidents_put_back();
}

void accidents_remove(void)
{
    const disk_file *record = disk_draw_record();
    if (!record || *moved)
        return;
    char path[PATH_MAX];
    bool whole = chance_one_in(2), moves = chance_one_in(2);
    snprintf(path, sizeof path, "%s%s%s", scenario.registry, whole ? "" : "/",
             whole ? "" : disk_name(record));
    TRACE("%s is %s", path, moves ? "moved away" : "deleted");
    journal->counts[whole ? EVENT_REGISTRY_REMOVED : EVENT_RECORD_REMOVED]++;
    if (moves) {
        REQUIRE(rename(path, hiding_place()) == 0, "cannot move %s", path);
        memcpy(moved, path, sizeof moved);
        task_start(NULL, 0, put_back_later);
    } else {
        run_remove_tree(path);
    }
    disk_follow_names();
    if (whole)
        disk_forget_folder_name();
    hindrances_note_fault(0);
}

typedef struct {
    disk_file *record;
    claim claim;
    viewpoint view;
} twin;

static void extend_as_clone(void)
{
    twin *own = this_task->context;
    int64_t end_ns = tasks_now_ns + chance_spread(scenario.window_ns / 4, 4 * scenario.window_ns);
    for (task_sleep(chance_spread(SLEET_US_NS, scenario.window_ns / 4));
         tasks_now_ns < end_ns && scenario.phase == PHASE_FAULTS;
         task_sleep(scenario.window_ns / 4)) {
        int64_t mark_ms = (clocks_wall_ns() + scenario.window_ns) / SLEET_MS_NS;
        if (!disk_extend_at_once(own->record, &own->view, mark_ms))
            return;
        REACHED(CLONE_WROTE);
        hindrances_note_fault(0);
    }
}

void accidents_clone(void)
{
    disk_file *record = disk_draw_record();
    const authorship *authors = record ? disk_authorship(record) : NULL;
    if (!authors || !authors->owner || authors->owner->is_shared)
        return;
    TRACE("the holder of %s is cloned", disk_name(record));
    twin *fresh = malloc(sizeof *fresh);
    REQUIRE(fresh, "no room for a clone");
    *fresh = (twin){record,
                    {.machine = authors->owner->machine},
                    {.claim = &fresh->claim, .changes = authors->changes}};
    task_start(NULL, 0, extend_as_clone)->context = fresh;
}

/* ---- Faults of the host and of processes ----------------------------------------------------- */

#define HOUR_NS (3600 * SLEET_SECOND_NS)

/* So long may a CPU go on trusting a counter that has jumped. */
#define WILD_COUNTER_NS (500 * SLEET_MS_NS)

/* A crashed generator keeps its place in the one real process, which has SLEET_GENERATORS_MAX. */
enum { CRASHES_MAX = SLEET_GENERATORS_MAX - 2 * PROCESSES_MAX - 1 };

static int crashes;
static int64_t last_delay_end_ns;

int64_t faults_draw_delay_ns(int64_t shortest_ns)
{
    int64_t ns = chance_spread(shortest_ns, 4 * scenario.window_ns);
    last_delay_end_ns = sleet_max(last_delay_end_ns, tasks_now_ns + ns);
    return ns;
}

int64_t faults_last_delay_end_ns(void)
{
    return last_delay_end_ns;
}

/* Mostly of a size that the run can outlast. */
static int64_t draw_leap_ns(void)
{
    return chance_one_in(12) ? chance_spread(SLEET_SECOND_NS, 8 * HOUR_NS)
                             : chance_spread(100 * SLEET_US_NS, 4 * scenario.window_ns);
}

static void step_wall(int64_t ns)
{
    TRACE("the wall clock steps by %" PRId64 " ns", ns);
    clocks_step_wall(ns);
    if (ns > 0)
        hindrances_note_fault(clocks_patience_ns());
}

static void step_back(void)
{
    REACHED(STEP_BACK);
    step_wall(-draw_leap_ns());
}

static void step_forward(void)
{
    REACHED(STEP_FORWARD);
    step_wall(clocks_set_back_ns() && chance_one_in(2) ? clocks_set_back_ns() : draw_leap_ns());
}

/* It is no hindrance, and excuses no wrong time. */
static void glitch(void)
{
    int64_t ns = chance_spread(62, INT64_C(80) * 365 * 86400) * SLEET_SECOND_NS;
    int64_t lasts_ns = chance_between(1, sleet_min(ns / 1001, 4 * scenario.window_ns));
    if (scenario.max_skew_ns || !clocks_glitch(ns, lasts_ns))
        return;
    REACHED(GLITCH);
    TRACE("the wall clock is %" PRId64 " ns ahead for %" PRId64 " ns", ns, lasts_ns);
}

static void drift(void)
{
    REACHED(DRIFT);
    clocks_drift(chance_between(-250, 250));
}

static void upset_counter(void)
{
    int64_t ns = chance_spread(SLEET_US_NS, 10 * SLEET_SECOND_NS);
    ns *= CHANCE_PICK(-1, 1);
    hindrances_note_fault(WILD_COUNTER_NS);
    if (chance_one_in(10)) {
        REACHED(DISTRUST);
        TRACE("the kernel changes its mind about the counter");
        clocks_toggle_trust();
    } else if (chance_one_in(2)) {
        REACHED(JUMP);
        TRACE("the counters jump by %" PRId64 " ns", ns);
        clocks_shift_counters(ns);
    } else {
        REACHED(SKEW);
        uint32_t cpu = scenario_draw_cpu();
        TRACE("the counter of CPU %u jumps by %" PRId64 " ns", cpu, ns);
        clocks_shift_counter(cpu, ns);
    }
}

void faults_set_counter_back(void)
{
    if (!scenario_allows(FAULT_COUNTER))
        return;
    TRACE("the counter of CPU %u is set back", this_task->cpu);
    hindrances_note_fault(WILD_COUNTER_NS);
    clocks_shift_counter(this_task->cpu, -chance_between(1, scenario.tick_ms * SLEET_MS_NS));
}

static void suspend(void)
{
    REACHED(SUSPEND);
    int64_t ns = draw_leap_ns();
    bool counter_stops = scenario_allows(FAULT_COUNTER) && !chance_one_in(4);
    TRACE("suspended for %" PRId64 " ns; the counter %s", ns, counter_stops ? "stops" : "runs");
    /* Whatever else lasts, lasts that much longer. */
    last_delay_end_ns = sleet_max(last_delay_end_ns, tasks_now_ns) + ns;
    hindrances_note_fault(
        sleet_max(last_delay_end_ns - tasks_now_ns, ns + (counter_stops ? WILD_COUNTER_NS : 0)));
    tasks_suspend(ns);
    clocks_shift_counters(counter_stops ? -ns : 0);
}

static process *draw_victim(void)
{
    return this_task->process ? this_task->process
                              : &processes[chance_between(0, scenario.processes - 1)];
}

static void freeze(void)
{
    REACHED(FREEZE);
    process *victim = draw_victim();
    int64_t ns = faults_draw_delay_ns(scenario.window_ns / 8);
    TRACE("process %d is frozen for %" PRId64 " ns", process_number(victim), ns);
    hindrances_note_delay(victim, ns);
    tasks_freeze(victim, ns);
}

static void crash(void)
{
    if (crashes >= CRASHES_MAX)
        return;
    REACHED(CRASH);
    crashes++;
    process_crash(draw_victim());
}

static void cut_power(void)
{
    if (crashes >= CRASHES_MAX)
        return;
    REACHED(POWER_CUT);
    TRACE("the power is cut");
    crashes += scenario.processes;
    for (int i = 0; i < scenario.processes; i++)
        process_crash(&processes[i]);
    accidents_put_back();
    disk_cut_power();
    clocks_boot();
    segments_boot();
    if (scenario_allows(FAULT_STEP_BACK) && chance_one_in(2))
        step_back();
}

static void wake_rivals(void)
{
    for (int i = 0; i < scenario.processes; i++)
        if (processes[i].retrying)
            task_wake(processes[i].retrying);
}

/* Rivals try at once, before the holder has noticed. */
static void revoke_claim(void)
{
    disk_replace_record();
    wake_rivals();
}

void faults_race_joiner(void)
{
    if (!scenario_allows(FAULT_FREEZE) || !chance_one_in(2))
        return;
    for (int i = 0; i < scenario.processes; i++)
        if (files_holds_claim(&processes[i]))
            return;
    REACHED(JOINER_RACED);
    wake_rivals();
    faults_strike(FAULT_FREEZE);
}

void faults_race_writer(void)
{
    if (!scenario_allows(FAULT_LOCAL_LOCKS) || !chance_one_in(scenario.disk_odds))
        return;
    wake_rivals();
    faults_strike(FAULT_FREEZE);
}

static void remove_registry(void)
{
    accidents_remove();
    wake_rivals();
}

static void break_disk(void)
{
    disk_fail_for(faults_draw_delay_ns(scenario.window_ns / 8));
}

void faults_strike(unsigned kinds)
{
    static const struct {
        unsigned kind;
        void (*strike)(void);
    } table[] = {
        {FAULT_STEP_BACK, step_back},     {FAULT_STEP_FORWARD, step_forward},
        {FAULT_STEP_FORWARD, glitch},     {FAULT_DRIFT, drift},
        {FAULT_COUNTER, upset_counter},   {FAULT_SUSPEND, suspend},
        {FAULT_FREEZE, freeze},           {FAULT_CRASH, crash},
        {FAULT_POWER_CUT, cut_power},     {FAULT_REVOCATION, revoke_claim},
        {FAULT_DISK_ERROR, break_disk},   {FAULT_SEGMENT, segments_upset},
        {FAULT_REMOVAL, remove_registry}, {FAULT_CLONE, accidents_clone},
    };
    void (*chosen)(void) = NULL;
    for (size_t i = 0, allowed = 0; i < SLEET_COUNT(table); i++)
        if (scenario_allows(kinds & table[i].kind) && chance_one_in((int64_t)++allowed))
            chosen = table[i].strike;
    if (chosen)
        chosen();
    task_heed();
}
