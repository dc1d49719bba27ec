/* The report for people. */
#include <inttypes.h>

#include "common/report.h"
#include "common/stopwatch.h"
#include "outcome.h"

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
