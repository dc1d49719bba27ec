/* The report for programs: one object on one line. */
#include <inttypes.h>

#include "common/report.h"
#include "outcome.h"
#include "stopwatch.h"

/* Each member but an object's first. */

static void print_number(const char *key, int64_t value)
{
    printf(",\"%s\":%" PRId64, key, value);
}

static void print_text(const char *key, const char *text)
{
    printf(",\"%s\":", key);
    cli_json_string(stdout, text);
}

static void print_object(const char *key, const figure *figures, int count)
{
    printf(",\"%s\":{\"%s\":%" PRId64, key, figures[0].key, figures[0].value);
    for (int i = 1; i < count; i++)
        print_number(figures[i].key, figures[i].value);
    putchar('}');
}

static void print_latency(const histogram *latency)
{
    figure figures[PERCENTILES];
    for (int i = 0; i < PERCENTILES; i++) {
        figures[i] = outcome_percentiles[i];
        figures[i].value = histogram_percentile(latency, outcome_percentiles[i].value);
    }
    print_object("latency_ns", figures, PERCENTILES);
}

static void print_setup(const stress_settings *settings)
{
    print_number("processes", settings->processes);
    print_number("threads", settings->threads);
    print_text("placement", placement_names[settings->placement]);
    print_text("call", call_names[settings->call]);
    print_number("seed", settings->seed);
    print_text("layout", settings->layout->fields);
    print_text("order", settings->description.order);
    print_text("clock", settings->description.clock);
    print_text("commit", settings->description.commit);
    print_number("lanes", settings->description.lanes);
    print_number("block", settings->description.block);
    print_text("registry", settings->description.registry);
}

static void print_thread(const stress_outcome *outcome, size_t index)
{
    const stress_run *run = outcome->run;
    const shared_thread *shared = &run->arena->threads[index];
    printf("%s{\"process\":%" PRId64, index ? "," : "", (int64_t)index / run->settings->threads);
    print_number("thread", (int64_t)index % run->settings->threads);
    if (shared->cpu < 0)
        printf(",\"cpu\":null");
    else
        print_number("cpu", shared->cpu);
    print_number("ids", run->judge.threads[index].ids);
    print_number("rate", outcome_thread_rate(outcome, index));
    print_number("pause_ms", run->judge.threads[index].longest_wait_ms);
    print_number("held_ms", shared->held_ns / MILLISECOND);
    print_number("errors", shared->errors);
    print_number("refusals", shared->refusals);
    if (run->settings->rate > 0)
        print_latency(&shared->latency);
    putchar('}');
}

void outcome_print_json(const stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    printf("{\"passed\":%s", outcome->failure_count ? "false" : "true");
    print_number("ids", run->judge.ids);
    for (int i = 0; i < FAULT_KINDS; i++)
        print_number(outcome->faults[i].key, outcome->faults[i].value);
    print_number("errors", outcome->errors);
    print_number("refusals", outcome->refusals);
    printf(",\"seconds\":%.6f", (double)outcome->duration_ns / 1e9);
    print_number("rate", outcome->rate);
    print_number("min_thread_rate", outcome->min_thread_rate);
    print_number("min_rate", run->settings->min_rate);
    print_number("time_error_ms", run->judge.time_error_ms);
    print_number("held_ms", outcome->held_ns / MILLISECOND);
    print_number("migrations", outcome->migrations);
    if (run->settings->rate > 0) {
        print_latency(&outcome->latency);
        print_number("timer_cost_ns", outcome->timer_cost_ns);
        print_number("missed_calls", outcome->missed_calls);
    }
    if (run->settings->chaos)
        print_object("chaos", outcome->chaos, CHAOS_FIGURES);
    print_setup(run->settings);

    printf(",\"failures\":[");
    for (int i = 0; i < outcome->failure_count; i++) {
        fputs(i ? "," : "", stdout);
        cli_json_string(stdout, outcome->failures[i]);
    }
    printf("],\"per_thread\":[");
    for (size_t i = 0; i < run->judge.thread_count; i++)
        print_thread(outcome, i);
    puts("]}");
}
