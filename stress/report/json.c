/* The report for programs: one object on one line. */
#include "common/report.h"

#include <sys/utsname.h>

#include "common/stopwatch.h"
#include "outcome.h"

static void put_figures(json_t *object, const figure *figures, int count)
{
    for (int i = 0; i < count; i++)
        cli_put_number(object, figures[i].key, figures[i].value);
}

static void put_group(json_t *object, const char *key, const figure *figures, int count)
{
    json_t *group = json_object();
    put_figures(group, figures, count);
    json_object_set_new(object, key, group);
}

static void put_latency(json_t *object, const histogram *latency)
{
    figure figures[PERCENTILES];
    for (int i = 0; i < PERCENTILES; i++) {
        figures[i] = outcome_percentiles[i];
        figures[i].value = histogram_percentile(latency, outcome_percentiles[i].value);
    }
    put_group(object, "latency_ns", figures, PERCENTILES);
}

static void put_setup(json_t *report, const stress_settings *settings)
{
    cli_put_number(report, "processes", settings->processes);
    cli_put_number(report, "threads", settings->threads);
    cli_put_text(report, "placement", placement_names[settings->placement]);
    cli_put_text(report, "call", call_names[settings->call]);
    cli_put_number(report, "seed", settings->seed);
    cli_put_text(report, "layout", settings->layout->fields);
    cli_put_text(report, "order", settings->description.order);
    cli_put_text(report, "clock", settings->description.clock);
    cli_put_text(report, "commit", settings->description.commit);
    cli_put_number(report, "lanes", settings->description.lanes);
    cli_put_number(report, "streams", settings->description.streams);
    cli_put_number(report, "block", settings->description.block);
    cli_put_text(report, "registry", settings->description.registry);
    struct utsname system;
    cli_put_text(report, "host", uname(&system) == 0 ? system.nodename : NULL);
    cli_put_text(report, "version", sleet_version());
}

static json_t *thread_of(const stress_outcome *outcome, size_t index)
{
    const stress_run *run = outcome->run;
    const shared_thread *shared = &run->arena->threads[index];
    json_t *thread = json_object();
    cli_put_number(thread, "process", (int64_t)index / run->settings->threads);
    cli_put_number(thread, "thread", (int64_t)index % run->settings->threads);
    json_object_set_new(thread, "cpu", shared->cpu < 0 ? json_null() : json_integer(shared->cpu));
    cli_put_number(thread, "ids", run->judge.threads[index].ids);
    cli_put_number(thread, "rate", outcome_thread_rate(outcome, index));
    cli_put_number(thread, "pause_ms", run->judge.threads[index].longest_wait_ms);
    cli_put_number(thread, "held_ms", shared->held_ns / MILLISECOND);
    cli_put_number(thread, "errors", shared->errors);
    cli_put_number(thread, "refusals", shared->refusals);
    if (run->settings->rate > 0)
        put_latency(thread, &shared->latency);
    return thread;
}

static json_t *verdict_of(const stress_outcome *outcome)
{
    json_t *report = json_pack("{sb}", "passed", outcome->failure_count == 0);
    cli_put_number(report, "ids", outcome->run->judge.ids);
    put_figures(report, outcome->faults, FAULT_KINDS);
    cli_put_number(report, "errors", outcome->errors);
    cli_put_number(report, "refusals", outcome->refusals);
    return report;
}

static json_t *details_of(const stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    json_t *report = json_object();
    cli_put_number(report, "rate", outcome->rate);
    cli_put_number(report, "min_thread_rate", outcome->min_thread_rate);
    cli_put_number(report, "min_rate", run->settings->min_rate);
    cli_put_number(report, "time_error_ms", run->judge.time_error_ms);
    cli_put_number(report, "held_ms", outcome->held_ns / MILLISECOND);
    cli_put_number(report, "migrations", outcome->migrations);
    if (run->settings->rate > 0) {
        put_latency(report, &outcome->latency);
        cli_put_number(report, "timer_cost_ns", outcome->timer_cost_ns);
        cli_put_number(report, "missed_calls", outcome->missed_calls);
    }
    if (run->settings->max_p99_ns > 0) {
        cli_put_number(report, "max_thread_p99_ns", outcome->max_thread_p99_ns);
        cli_put_number(report, "max_p99_ns", run->settings->max_p99_ns);
    }
    if (run->settings->control_ns > 0)
        cli_put_number(report, "control_p99_ns", outcome->control_p99_ns);
    if (run->settings->chaos)
        put_group(report, "chaos", outcome->chaos, CHAOS_FIGURES);
    if (run->settings->chaos && run->settings->shares)
        put_group(report, "share", outcome->share, SHARE_FIGURES);
    put_setup(report, run->settings);

    json_t *failures = json_array(), *threads = json_array();
    for (int i = 0; i < outcome->failure_count; i++)
        json_array_append_new(failures, cli_json_text(outcome->failures[i]));
    for (size_t i = 0; i < run->judge.thread_count; i++)
        json_array_append_new(threads, thread_of(outcome, i));
    json_object_set_new(report, "failures", failures);
    json_object_set_new(report, "per_thread", threads);
    return report;
}

static void print_members(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT | JSON_EMBED);
    json_decref(object);
}

/* In two parts, around a number with a fixed count of decimals, which Jansson cannot write. */
void outcome_print_json(const stress_outcome *outcome)
{
    putchar('{');
    print_members(verdict_of(outcome));
    printf(",\"seconds\":%.6f,", (double)outcome->duration_ns / 1e9);
    print_members(details_of(outcome));
    puts("}");
}
