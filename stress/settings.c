#include "settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/report.h"
#include "common/stopwatch.h"

enum { SECONDS_MAX = 31536000, HOUR_MS = 3600000 };

#define CONTROL_NS (2 * SECOND)

const char *const placement_names[] = {"pinned", "unpinned", "migrating", NULL};
const char *const call_names[] = {"next",  "try",   "at",     "after", "library",
                                  "batch", "mixed", "stream", NULL};

const cli_flag settings_flags[] = {
    {"threads", 't', "N",
     "threads in each process (default: one for each CPU in all; chaos: 2; share: 1)"},
    {"processes", 'p', "N", "processes, each with a generator (default: 1; chaos: 4; share: 256)"},
    {"seconds", 's', "S", "how long to run (default: 5, unless another end is given)"},
    {"ids", 0, "N", "end once this many IDs are minted"},
    {"until-signal", 0, NULL, "run until SIGINT, SIGTERM or SIGHUP, and take that as no failure"},
    {"placement", 0, "HOW", "pinned, unpinned or migrating (default: pinned; chaos: unpinned)"},
    {"call", 0, "KIND",
     "next, try, at, after, library, batch, mixed or stream (default: next; chaos: mixed)"},
    {"batch", 0, "N", "IDs in a batch call; alone it implies --call batch (default: 64)"},
    {"rate", 0, "N",
     "IDs a second for each thread, and measure latency (default: flat out; share: 500)"},
    {"min-rate", 0, "N",
     "fail if a thread averages fewer IDs a second (default: 10000, or less where the generator "
     "assures less; chaos: 0)"},
    {"max-p99", 0, "DURATION",
     "with --rate: fail if a thread's 99th percentile latency is above this, such as 500ns or 2us"},
    {"tolerance", 0, "MS", "how far an ID's time may lie outside its call (default: 50)"},
    {"backlog", 0, "N", "streaks of IDs to keep before threads must wait (default: 1000000)"},
    {"patience", 0, "S", "fail after this long without any progress (default: 60)"},
    {"chaos", 0, NULL, "kill, stop, fork and restart the processes, and step their clocks"},
    {"no-chaos", 0, NULL, "with --share: no faults, and the defaults of a run without --share"},
    {"kills", 0, "N", "chaos: end once this many processes are killed"},
    {"cycles", 0, "N", "chaos: end once this many minting processes are killed"},
    {"step", 0, "MS", "chaos: how far a faked clock is off, either way (default: 50; share: 0)"},
    {"seed", 0, "N", "for the faults, migrations and mixed calls (default: a new one)"},
    {"output", 'o', "FILE", "write every ID, one a line, for sleet verify"},
    {"histogram", 0, "FILE", "with --rate: write the latencies as an HdrHistogram .hgrm file"},
    {"json", 0, NULL, "report as one JSON object"},
    {0},
};

static int64_t lesser(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int read_word(const cli_arguments *arguments, const char *name, const char *const *words,
                     unsigned *choice)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    char known[64];
    char *end = known;
    for (unsigned i = 0; words[i]; i++) {
        if (strcmp(text, words[i]) == 0) {
            *choice = i;
            return CLI_OK;
        }
        end += sprintf(end, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    }
    return cli_fail(CLI_USAGE, "--%s %.64s: expected %s", name, text, known);
}

static int refuse_alone(const cli_arguments *arguments, const char *name, const char *needed,
                        bool has_it)
{
    if (cli_value(arguments, name) && !has_it)
        return cli_fail(CLI_USAGE, "--%s needs --%s", name, needed);
    return CLI_OK;
}

static bool shares(const cli_arguments *arguments)
{
    const char *share = cli_value(arguments, "share");
    return share && strcmp(share, "off") != 0;
}

static bool wants_chaos(const cli_arguments *arguments)
{
    return (cli_value(arguments, "chaos") || shares(arguments)) &&
           !cli_value(arguments, "no-chaos");
}

/* The library has already refused anything that is neither a number nor "auto". */
static int64_t fixed_number(const cli_arguments *arguments, const char *name, int64_t fallback)
{
    const char *text = cli_value(arguments, name);
    return !text ? fallback : strcmp(text, "auto") == 0 ? -1 : strtoll(text, NULL, 10);
}

/* Faults leave marks in the future, so they use no registry but that of --registry. */
static const char *named_registry(const cli_arguments *arguments)
{
    const char *registry = cli_value(arguments, "registry");
    if (!registry && !wants_chaos(arguments))
        registry = getenv("SLEET_REGISTRY");
    return registry && *registry ? registry : NULL;
}

/* A service with the same options needs the same machine ID, and could not share it. */
static bool would_lock_out(const cli_arguments *arguments)
{
    const char *registry = named_registry(arguments);
    return registry && strcmp(registry, "none") != 0 && !shares(arguments) &&
           fixed_number(arguments, "machine", -1) >= 0 &&
           fixed_number(arguments, "datacenter", 0) >= 0;
}

bool settings_want_scratch(const cli_arguments *arguments)
{
    /* IDs that are kept must be unique among those of the user's other generators. */
    if (cli_value(arguments, "output"))
        return wants_chaos(arguments) && !named_registry(arguments);
    return !named_registry(arguments) || would_lock_out(arguments);
}

static void set_defaults(stress_settings *settings, const cli_arguments *arguments)
{
    bool chaos = wants_chaos(arguments);
    bool until_signal = cli_value(arguments, "until-signal");
    bool has_other_end = until_signal || cli_value(arguments, "ids") ||
                         cli_value(arguments, "cycles") || cli_value(arguments, "kills");
    const char *keeper = cli_value(arguments, "keeper");
    *settings = (stress_settings){
        .threads = chaos ? 2 : 0,
        .processes = chaos ? 4 : 1,
        .placement = chaos ? PLACEMENT_UNPINNED : PLACEMENT_PINNED,
        .call = cli_value(arguments, "batch") ? CALL_BATCH
                : chaos                       ? CALL_MIXED
                                              : CALL_NEXT,
        .batch = 64,
        .duration_ns = has_other_end ? INT64_MAX : 5 * SECOND,
        .ids = INT64_MAX,
        .cycles = INT64_MAX,
        .kills = INT64_MAX,
        .until_signal = until_signal,
        .min_rate = chaos ? 0 : -1,
        .tolerance_ms = 50,
        .backlog = 1000000,
        .patience_s = 60,
        .chaos = chaos,
        .shares = shares(arguments),
        .seed = stopwatch_ns() % SECOND,
        .step_ms = chaos ? 50 : 0,
        .output = cli_value(arguments, "output"),
        .histogram = cli_value(arguments, "histogram"),
        .json = cli_value(arguments, "json"),
        .manual_keeper = keeper && strcmp(keeper, "manual") == 0,
    };
    /* Flat out, so many would test the scheduler. */
    if (chaos && settings->shares) {
        settings->processes = 256;
        settings->threads = 1;
        settings->rate = 500;
        settings->step_ms = 0;
    }
}

static int read_flags(stress_settings *settings, const cli_arguments *arguments)
{
    if (cli_number(arguments, "threads", 1, THREADS_MAX, &settings->threads) ||
        cli_number(arguments, "processes", 1, 1024, &settings->processes) ||
        cli_seconds(arguments, "seconds", SECONDS_MAX, &settings->duration_ns) ||
        cli_number(arguments, "ids", 1, INT64_MAX, &settings->ids) ||
        read_word(arguments, "placement", placement_names, &settings->placement) ||
        read_word(arguments, "call", call_names, &settings->call) ||
        cli_number(arguments, "batch", 1, 65536, &settings->batch) ||
        cli_number(arguments, "rate", 1, SECOND, &settings->rate) ||
        cli_number(arguments, "min-rate", 0, INT64_MAX, &settings->min_rate) ||
        cli_duration(arguments, "max-p99", &settings->max_p99_ns) ||
        cli_number(arguments, "tolerance", 0, HOUR_MS, &settings->tolerance_ms) ||
        cli_number(arguments, "backlog", 1, 1000000000, &settings->backlog) ||
        cli_number(arguments, "patience", 1, SECONDS_MAX, &settings->patience_s) ||
        cli_number(arguments, "cycles", 1, INT64_MAX, &settings->cycles) ||
        cli_number(arguments, "kills", 1, INT64_MAX, &settings->kills) ||
        cli_number(arguments, "step", 0, HOUR_MS, &settings->step_ms) ||
        cli_number(arguments, "seed", 0, UINT32_MAX, &settings->seed) ||
        refuse_alone(arguments, "cycles", "chaos", settings->chaos) ||
        refuse_alone(arguments, "kills", "chaos", settings->chaos) ||
        refuse_alone(arguments, "step", "chaos", settings->chaos) ||
        refuse_alone(arguments, "histogram", "rate", settings->rate > 0) ||
        refuse_alone(arguments, "max-p99", "rate", settings->rate > 0))
        return CLI_USAGE;
    if (cli_value(arguments, "chaos") && cli_value(arguments, "no-chaos"))
        return cli_fail(CLI_USAGE, "give --chaos or --no-chaos, not both");
    if (cli_value(arguments, "batch") && settings->call < CALL_BATCH)
        return cli_fail(CLI_USAGE, "--batch needs --call batch, mixed or stream");
    const char *clock = cli_value(arguments, "clock");
    if (clock && strcmp(clock, "manual") == 0)
        return cli_fail(CLI_USAGE, "--clock manual: IDs are checked against the real time");
    return CLI_OK;
}

static int write_options(stress_settings *settings, const cli_arguments *arguments,
                         const char *scratch)
{
    memcpy(settings->options, arguments->options, sizeof settings->options);
    if (scratch && cli_append_option(settings->options, "registry", scratch))
        return CLI_USAGE;

    /* A killed holder's successor waits out the window, so faults want a short one. But a lease
     * cannot be this short, and a segment would refuse a service that has another window. */
    bool must_stay = !scratch && settings->chaos &&
                     (settings->shares || strstr(named_registry(arguments), "://"));
    if (!settings->chaos || must_stay || cli_value(arguments, "window"))
        return CLI_OK;
    /* Each member wakes four times a window, to see whether the keeper lives. */
    char window[32];
    snprintf(window, sizeof window, "%" PRId64 "ms",
             settings->shares && settings->processes > 20 ? settings->processes : 20);
    return cli_append_option(settings->options, "window", window);
}

static int plan_generator(stress_settings *settings, const cli_arguments *arguments)
{
    sleet_error error;
    settings->plan = sleet_inspect(settings->options, &error);
    if (!settings->plan)
        return cli_fail_with(&error);
    sleet_describe(settings->plan, &settings->description, sizeof settings->description);
    settings->layout = sleet_layout_describe(sleet_layout_of(settings->plan));
    settings->shape = shape_of(sleet_layout_of(settings->plan));
    settings->datacenter = fixed_number(arguments, "datacenter", 0);
    settings->machine = fixed_number(arguments, "machine", -1);

    /* `auto` would steer each new life to an idle machine ID. Instead half of the processes are
     * always waiting to take one over, and ranges of several overlap in part. */
    if (settings->chaos && !settings->shares && !cli_value(arguments, "machine") &&
        settings->layout->machines > 1) {
        int64_t machines = settings->description.machines;
        int64_t pool = lesser((settings->processes + 1) / 2 * machines, settings->layout->machines);
        settings->contested_machines = pool - machines + 1;
    }
    return CLI_OK;
}

/* The most threads that may draw on one assured share, which a CPU's lane or a stream has. */
static int64_t threads_on_one_share(const stress_settings *settings)
{
    int64_t all_threads = (int64_t)settings_all_threads(settings);
    int64_t threads = (all_threads + settings->cpu_count - 1) / settings->cpu_count;
    if (settings->placement != PLACEMENT_PINNED)
        threads *= 2;
    /* A thread that loses its CPU in a burst leaves part of its run unused, though never more than
     * it has used. That part counts against the share too. */
    if (threads > 1)
        threads *= 2;
    if (settings->call < CALL_MIXED || settings->description.streams == 0)
        return threads;
    int64_t peers = settings->shares ? all_threads : settings->threads;
    int64_t on_one_stream = peers / settings->description.streams + 3; /* see choose_stream */
    return threads > on_one_stream ? threads : on_one_stream;
}

/* Flat-out threads share a tick, so past some number a healthy generator cannot give each the usual
 * minimum. Then the default is three quarters of what each can count on. */
static int64_t default_min_rate(const stress_settings *settings)
{
    const sleet_description *generator = &settings->description;
    int64_t share =
        generator->assured_per_second > 0
            ? generator->assured_per_second / threads_on_one_share(settings)
            : generator->total_per_second / (2 * (int64_t)settings_all_threads(settings));
    if (settings->rate > 0)
        share = lesser(share, settings->rate);
    return lesser(USUAL_MIN_RATE, share - share / 4);
}

int settings_read(stress_settings *settings, const cli_arguments *arguments, const char *scratch)
{
    set_defaults(settings, arguments);
    settings->on_scratch = scratch;
    settings->contends_with_service = would_lock_out(arguments);
    int status = read_flags(settings, arguments);
    status = status ? status : write_options(settings, arguments, scratch);
    status = status ? status : plan_generator(settings, arguments);
    status = status ? status : cli_list_cpus(settings->plan, settings->cpus, &settings->cpu_count);
    if (status)
        return status;

    if (settings->threads == 0)
        settings->threads = settings->cpu_count / lesser(settings->processes, settings->cpu_count);
    if (settings_all_threads(settings) > THREADS_MAX)
        return cli_fail(CLI_USAGE,
                        "%" PRId64 " processes of %" PRId64 " threads: the most is %d "
                        "threads in all",
                        settings->processes, settings->threads, THREADS_MAX);
    if (settings->max_p99_ns > 0 && !settings->chaos)
        settings->control_ns = lesser(settings->duration_ns, CONTROL_NS);
    if (settings->min_rate < 0) {
        settings->min_rate = default_min_rate(settings);
        settings->min_rate_lowered = settings->min_rate < USUAL_MIN_RATE;
    }
    return CLI_OK;
}
