/* The report of a run. */
#include <inttypes.h>
#include <sys/utsname.h>

#include "common/report.h"
#include "common/stopwatch.h"
#include "outcome.h"

/* ---- For people ------------------------------------------------------------------------------ */

static void print_setup(const stress_settings *settings)
{
    const sleet_description *generator = &settings->description;
    printf("generator  layout %s, order %s, clock %s, lanes %" PRId64 ", block %" PRId64 "\n",
           settings->layout->name, generator->order, generator->clock, generator->lanes,
           generator->block);
    printf("registry   %s\n", generator->registry);
    if (settings->shares)
        printf("share      %s\n", generator->share);
    printf("load       processes %" PRId64 ", threads %" PRId64 ", %s, call %s, ",
           settings->processes, settings->threads, placement_names[settings->placement],
           call_names[settings->call]);
    if (settings->rate > 0)
        printf("%s IDs/s each", cli_with_commas(settings->rate).text);
    else
        printf("flat out");
    printf(", seed %" PRId64 "\n\n", settings->seed);
}

static void print_latencies(const stress_settings *settings, const histogram *latency)
{
    for (int i = 0; i < PERCENTILES && settings->rate > 0; i++)
        printf(" %11s",
               cli_with_commas(histogram_percentile(latency, outcome_percentiles[i].value)).text);
    putchar('\n');
}

static void print_threads(const stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    const stress_settings *settings = run->settings;
    printf("process thread  cpu %15s %13s %9s", "IDs", "IDs/s", "pause ms");
    for (int i = 0; i < PERCENTILES && settings->rate > 0; i++)
        printf(" %8s ns", outcome_percentiles[i].words);
    putchar('\n');

    size_t threads = (size_t)settings->threads;
    /* Hundreds of seats, each of many lives: only their sum says anything. */
    size_t rows = settings->chaos && settings->shares ? 0 : run->judge.thread_count;
    for (size_t i = 0; i < rows; i++) {
        const shared_thread *shared = &run->arena->threads[i];
        printf("%7zu %6zu %4s %15s %13s %9s", i / threads, i % threads,
               shared->cpu < 0 ? "-" : cli_with_commas(shared->cpu).text,
               cli_with_commas(run->judge.threads[i].ids).text,
               cli_with_commas(outcome_thread_rate(outcome, i)).text,
               cli_with_commas(run->judge.threads[i].longest_wait_ms).text);
        print_latencies(settings, &shared->latency);
    }
    printf("%-19s %15s %13s", "all", cli_with_commas(run->judge.ids).text,
           cli_with_commas(outcome->rate).text);
    if (settings->rate > 0)
        printf("%10s", "");
    print_latencies(settings, &outcome->latency);
    putchar('\n');
}

static void print_line(const char *words, int64_t value, const char *unit)
{
    printf("%-22s %12s%s\n", words, cli_with_commas(value).text, unit);
}

static void print_figures(const stress_outcome *outcome)
{
    const stress_settings *settings = outcome->run->settings;
    for (int i = 0; i < CHAOS_FIGURES && settings->chaos; i++)
        print_line(outcome->chaos[i].words, outcome->chaos[i].value, "");
    for (int i = 0; i < SHARE_FIGURES && settings->chaos && settings->shares; i++)
        print_line(outcome->share[i].words, outcome->share[i].value, "");
    if (settings->placement == PLACEMENT_MIGRATING)
        print_line("migrations", outcome->migrations, "");
    for (int i = 0; i < FAULT_KINDS; i++)
        print_line(outcome->faults[i].words, outcome->faults[i].value, "");
    print_line("failed calls", outcome->errors, "");
    if (outcome->refusals > 0)
        print_line("refused calls", outcome->refusals, "");
    print_line("largest time error", outcome->run->judge.time_error_ms, " ms");
    if (outcome->held_ns > 0)
        print_line("held up by the check", outcome->held_ns / MILLISECOND, " ms, over all threads");
    if (settings->rate > 0) {
        print_line("missed calls", outcome->missed_calls, "");
        print_line("timer cost", outcome->timer_cost_ns, " ns, included in each latency");
    }
    if (settings->max_p99_ns > 0)
        printf("%-22s %12s ns, against a maximum of %s\n", "highest thread p99",
               cli_with_commas(outcome->max_thread_p99_ns).text,
               cli_with_commas(settings->max_p99_ns).text);
    if (settings->control_ns > 0)
        print_line("control p99", outcome->control_p99_ns,
                   " ns, on the same schedule with no call");
    if (settings->min_rate > 0)
        printf("%-22s %12s IDs/s, against a minimum of %s%s\n", "slowest thread",
               cli_with_commas(outcome->min_thread_rate).text,
               cli_with_commas(settings->min_rate).text,
               settings->min_rate_lowered ? " (this load is assured too little for 10,000)" : "");
}

void outcome_print_table(const stress_outcome *outcome)
{
    print_setup(outcome->run->settings);
    print_threads(outcome);
    print_figures(outcome);
    printf("\n%s: %s IDs in %.2f s\n", outcome->failure_count ? "FAILED" : "passed",
           cli_with_commas(outcome->run->judge.ids).text, (double)outcome->duration_ns / 1e9);
}

/* ---- For programs: one object on one line ---------------------------------------------------- */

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

/* In two parts, around a number with a fixed count of decimals, which Jansson cannot write. */
void outcome_print_json(const stress_outcome *outcome)
{
    cli_print_members("{", verdict_of(outcome), ",");
    printf("\"seconds\":%.6f", (double)outcome->duration_ns / 1e9);
    cli_print_members(",", details_of(outcome), "}\n");
}
