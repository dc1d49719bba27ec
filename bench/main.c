/* sleet-bench. The single benchmarks (measures/) run under Google Benchmark. The summary (summary/)
 * runs some of them in fresh processes. */
#include "common/report.h"
#include "harness/calls.h"
#include "measures/measures.h"
#include "summary/summary.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

static bool has_benchmark_flags;

static const cli_flag flags[] = {
    {"summary", 0, NULL, "qualify this host: one screen, within a minute"},
    {"json", 0, NULL, "print the summary as JSON"},
    {"limit", 0, "SECONDS", "the longest that the summary takes (default: 55)"},
    {"processes", 0, "N", "the most runs that a figure of the summary is the median of (15)"},
    {"duration", 0, "SECONDS", "the length of each run (default: 0.5; summary: 0.25)"},
    {"options", 0, "OPTIONS", "library options for every generator, such as 'clock=kernel'"},
    {"scratch", 0, "DIRECTORY", "where the registries go (default: $TMPDIR, or /tmp)"},
    {0},
};

/* A service's options would have a run claim the service's machine ID, or write a layout of
 * the benchmarks into its new registry, which would then refuse the service for good. */
static bool names_a_service(const char *options, bool summary)
{
    char text[128];
    snprintf(text, sizeof text, "(^|[[:space:]])(registry|share%s)[[:space:]]*=",
             summary ? "|layout|epoch|tick|datacenter|machines?" : "");
    regex_t pattern;
    if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool found = regexec(&pattern, options, 0, NULL, 0) == 0;
    regfree(&pattern);
    return found;
}

/* From --options, and from the flags that every command has for them. */
static int read_options(const cli_arguments *arguments)
{
    for (size_t i = 0; i < CLI_OPTIONS_MAX; i++) {
        const char *value = arguments->option_values[i];
        if (value && cli_append_option(bench_given.options, sleet_option_at(i)->name, value))
            return CLI_USAGE;
    }
    const char *text = cli_value(arguments, "options");
    size_t used = strlen(bench_given.options), room = CLI_OPTIONS_SIZE - used;
    if (text && (size_t)snprintf(bench_given.options + used, room, "%s", text) >= room)
        return cli_fail(CLI_USAGE, "--options is too long");
    return CLI_OK;
}

static int read_flags(const cli_arguments *arguments, bool summary)
{
    bench_given.duration_ns = SECOND / (summary ? 4 : 2);
    bench_given.limit_ns = 55 * SECOND;
    bench_given.processes = BENCH_PROCESSES_MAX;
    if (cli_seconds(arguments, "duration", 86400, &bench_given.duration_ns) ||
        cli_seconds(arguments, "limit", 86400, &bench_given.limit_ns) ||
        cli_number(arguments, "processes", 1, BENCH_PROCESSES_MAX, &bench_given.processes) ||
        read_options(arguments))
        return CLI_USAGE;
    if (summary && has_benchmark_flags)
        return cli_fail(CLI_USAGE, "the summary picks its own benchmarks, so it takes none of "
                                   "Google Benchmark's flags");
    if (names_a_service(bench_given.options, summary))
        return cli_fail(CLI_USAGE, "a run has a registry and layouts of its own, so leave out %s",
                        summary ? "registry, share, layout, epoch, tick, datacenter, machine and "
                                  "machines"
                                : "registry and share");
    if (!summary && (cli_value(arguments, "limit") || cli_value(arguments, "processes")))
        return cli_fail(CLI_USAGE, "--limit and --processes need --summary; single benchmarks take "
                                   "--duration and --benchmark_repetitions");
    return CLI_OK;
}

static int find_cpus(void)
{
    sleet_error error;
    sleet *plan = bench_open(sleet_inspect, &(bench_case){.wide = true}, &error);
    int status = plan ? cli_list_cpus(plan, bench_given.cpus, &bench_given.cpu_count)
                      : cli_fail_with(&error);
    sleet_close(plan);
    return status;
}

static int summarize(bool json)
{
    int64_t start_ns = stopwatch_ns();
    static bench_summary summary;
    sleet_error error;
    if (!bench_read_host(&summary.host, &error))
        return cli_fail_with(&error);
    bench_measure_summary(&summary, start_ns);
    bench_judge_summary(&summary);
    (json ? bench_print_json : bench_print_screen)(stdout, &summary);
    return summary.passed ? CLI_OK : CLI_FAILED;
}

static int run_benchmarks(void)
{
    bench_add_latency();
    bench_add_rate();
    bench_add_locked();
    int failures = bench_run_all();
    if (failures < 0)
        return cli_fail(CLI_USAGE, "no benchmark matches; --benchmark_list_tests names them");
    return failures ? cli_fail(CLI_FAILED, "%d of the runs failed", failures) : CLI_OK;
}

static int run(const cli_arguments *arguments)
{
    bool json = cli_value(arguments, "json"), summary = json || cli_value(arguments, "summary");
    if (read_flags(arguments, summary))
        return CLI_USAGE;
    if (cli_make_scratch(cli_value(arguments, "scratch"), bench_given.scratch))
        return CLI_FAILED;
    int status = find_cpus();
    if (status == CLI_OK)
        status = summary ? summarize(json) : run_benchmarks();
    cli_remove_scratch(bench_given.scratch);
    return status;
}

int main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "sleet-bench",
        .summary = "time sleet beside the textbook Snowflake generator",
        .details =
            "Begin with --summary. It shows the host, the cost of a call, the rate on more and\n"
            "more CPUs and the tail of the latency, and says what stands out. It uses a registry\n"
            "of its own.\n"
            "\n"
            "Without --summary, single benchmarks run under Google Benchmark, and take its flags,\n"
            "such as --benchmark_list_tests, --benchmark_filter=REGEX and "
            "--benchmark_format=json.\n"
            "They are named FAMILY/CALL/threads:N. Their counters are the results, in nanoseconds\n"
            "unless the name says otherwise.\n"
            "\n"
            "Families:\n"
            "  warm        calls in a tight loop\n"
            "  cold        the first call of a tick, after reading 1 MiB\n"
            "  cold_clock  the same, with clock_gettime kept warm\n"
            "  quiet       the same, after a second's sleep\n"
            "  gateway     20,000 calls a second, with 512 KiB read and the clock polled between\n"
            "  neighbour   5,000 such calls a second, beside a thread that mints flat out\n"
            "  tail        100,000 calls a second, each timed from when it was due\n"
            "  rate        IDs a second from pinned threads\n"
            "  locked      a count of the locked instructions in a burst, on x86-64\n"
            "\n"
            "Exit status: 0 if every run succeeded, 1 if one failed, 2 for wrong usage. The\n"
            "summary gives 1 if it found a duplicate ID or could not measure a figure.\n",
        .flags = flags,
        .run = run,
    };
    /* Google Benchmark would answer --help with its own flags alone. */
    bool wants_help = false;
    for (int i = 1; i < argc; i++)
        wants_help |= strcmp(argv[i], "--help") == 0;
    int given = argc;
    if (!wants_help)
        bench_initialize(&argc, argv);
    has_benchmark_flags = argc < given;
    return cli_run(&command, argc, argv);
}
