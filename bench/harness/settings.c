#include "settings.h"

#include "baselines.h"
#include "timer.h"

#include <dlfcn.h>
#include <err.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bench_settings bench_given = {.options = ""};

static const bench_subject built_in[] = {
    {.name = "sleet", .kind = BENCH_SLEET, .options = ""},
    {.name = "sleet_strict", .kind = BENCH_MODE, .options = "order=strict"},
    {.name = "sleet_kernel", .kind = BENCH_MODE, .options = "clock=kernel"},
    {.name = "sleet_shared", .kind = BENCH_MEMBER, .options = ""},
    {.name = "mutex", .kind = BENCH_BASELINE, .next = bench_mutex_next},
    {.name = "cas", .kind = BENCH_BASELINE, .next = bench_cas_next},
    {.name = "cas_counter", .kind = BENCH_BASELINE, .next = bench_cas_counter_next},
    {.name = "counter", .kind = BENCH_COUNTER, .next = bench_counter_next},
    {.name = "counter_locked", .kind = BENCH_LOCKED_COUNTER, .next = bench_locked_counter_next},
    {"floor", BENCH_COUNTER, .next = bench_counter_next, .alias = true},
    {"floor_locked", BENCH_LOCKED_COUNTER, .next = bench_locked_counter_next, .alias = true},
    {.name = "empty", .kind = BENCH_EMPTY, .next = bench_empty_next},
};

const bench_subject *bench_subject_named(const char *name)
{
    for (size_t i = 0; i < sizeof built_in / sizeof *built_in; i++)
        if (strcmp(built_in[i].name, name) == 0)
            return &built_in[i];
    errx(1, "there is no subject %s", name);
}

static bool is_taken(const bench_subject *subject)
{
    /* `warm` and `cold` make these of `sleet`. */
    static const char *const derived[] = {"sleet_twin", "sleet_at", "sleet_guest", "sleet_warmed",
                                          "sleet_batch"};
    for (size_t i = 0; i < sizeof derived / sizeof *derived; i++)
        if (strcmp(derived[i], subject->name) == 0)
            return true;
    for (const bench_subject *other = bench_given.subjects; other < subject; other++)
        if (strcmp(other->name, subject->name) == 0)
            return true;
    return false;
}

/* Adds the subject `prefix`NAME, for a value NAME:REST. */
static bench_subject *add_subject(const char *prefix, const char *value, const char **rest)
{
    int length = (int)strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length > 32 || value[length] != ':' || !value[length + 1]) {
        warnx("'%s' must be a name of up to 32 of a-z, 0-9 and _, a colon and a value", value);
        return NULL;
    }
    if (bench_given.subject_count == BENCH_SUBJECTS_MAX) {
        warnx("'%s' is one too many: there is room for %d subjects", value, BENCH_SUBJECTS_MAX);
        return NULL;
    }
    bench_subject *subject = &bench_given.subjects[bench_given.subject_count++];
    snprintf(subject->name, sizeof subject->name, "%s%.*s", prefix, length, value);
    if (is_taken(subject)) {
        warnx("the name %s is taken", subject->name);
        return NULL;
    }
    *rest = value + length + 1;
    return subject;
}

static bool read_variant(const char *value)
{
    const char *options;
    bench_subject *subject = add_subject("sleet_", value, &options);
    if (!subject)
        return false;
    subject->kind = BENCH_SLEET;
    subject->options = options;
    return true;
}

static bool read_peer(const char *value)
{
    const char *path;
    bench_subject *subject = add_subject("peer_", value, &path);
    if (!subject)
        return false;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        warnx("cannot load the peer: %s", dlerror());
        return false;
    }
    subject->kind = BENCH_PEER;
    subject->next = (bench_next *)dlsym(library, "peer_next");
    if (!subject->next) {
        warnx("%s has no function peer_next", path);
        return false;
    }
    void *(*open_peer)(void) = (void *(*)(void))dlsym(library, "peer_open");
    if (open_peer && !(subject->state = open_peer())) {
        warnx("peer_open of %s failed", path);
        return false;
    }
    return true;
}

static bool read_earlier(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        warnx("cannot load the earlier library: %s", dlerror());
        return false;
    }
    bench_library *earlier = &bench_given.earlier;
    earlier->open = (sleet * (*)(const char *, sleet_error *)) dlsym(library, "sleet_open");
    earlier->next = (bench_next *)dlsym(library, "sleet_next");
    earlier->close = (void (*)(sleet *))dlsym(library, "sleet_close");
    if (!earlier->open || !earlier->next || !earlier->close)
        warnx("%s is no build of libsleet", path);
    else if (earlier->open == sleet_open)
        warnx("%s is the library in use; to time it against itself, name a copy", path);
    else
        return true;
    return false;
}

static bool read_seconds(const char *flag, const char *value, int64_t *ns)
{
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.001 && seconds <= 86400)) {
        warnx("%s takes seconds, from 0.001 to 86400, not '%s'", flag, value);
        return false;
    }
    *ns = (int64_t)(seconds * 1e9);
    return true;
}

static bool read_duration(const char *value)
{
    return read_seconds("--duration", value, &bench_given.duration_ns);
}

static bool read_limit(const char *value)
{
    return read_seconds("--limit", value, &bench_given.limit_ns);
}

static bool read_processes(const char *value)
{
    char *end;
    long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > BENCH_PROCESSES_MAX) {
        warnx("--processes takes a number from 1 to %d, not '%s'", BENCH_PROCESSES_MAX, value);
        return false;
    }
    bench_given.processes = (unsigned)count;
    return true;
}

static bool read_summary(const char *value)
{
    (void)value;
    return bench_given.summary = true;
}

static bool read_json(const char *value)
{
    bench_given.json = true;
    return read_summary(value);
}

static bool read_options(const char *value)
{
    bench_given.options = value;
    return true;
}

static bool read_scratch(const char *value)
{
    size_t size = sizeof bench_given.scratch;
    if (!*value || strpbrk(value, "'\\") ||
        (size_t)snprintf(bench_given.scratch, size, "%s/sleet-bench-XXXXXX", value) >= size) {
        warnx("the scratch directory '%s' is empty, too long, or has a quote or a backslash",
              value);
        return false;
    }
    return true;
}

static const struct flag {
    const char *name;
    const char *value;
    const char *help;
    bool (*read)(const char *value);
} flags[] = {
    {"--summary", "", "qualify this host: one screen, within a minute", read_summary},
    {"--json", "", "print the summary as JSON", read_json},
    {"--limit=", "SECONDS", "the longest that the summary takes (55)", read_limit},
    {"--processes=", "N", "the most runs that a figure of the summary is the median of (15)",
     read_processes},
    {"--duration=", "SECONDS", "length of each run but call, batch and open (0.5; summary 0.25)",
     read_duration},
    {"--options=", "OPTIONS", "library options for every sleet subject", read_options},
    {"--variant=", "NAME:OPTIONS", "also time sleet with these options", read_variant},
    {"--peer=", "NAME:FILE", "also time the generator in this shared object", read_peer},
    {"--earlier=", "FILE", "also time sleet_next of this other build of libsleet.so", read_earlier},
    {"--scratch=", "DIRECTORY", "where the registries go ($TMPDIR, or /tmp)", read_scratch},
    {0},
};

static const char guide[] =
    "Begin with --summary. It shows the host, the cost of a call, the rate on more and more\n"
    "CPUs and the tail of the latency, and says what stands out. It uses a registry of its\n"
    "own. Without --summary, the single benchmarks run, and print a row each.\n\n"
    "Benchmarks are named FAMILY/SUBJECT/threads:N. Their counters are the results, in\n"
    "nanoseconds unless the name says otherwise. Those that need more CPUs are left out.\n"
    "Where the subject is `all`, the subjects take turns, in heats of up to four sleet\n"
    "generators, and counters are SUBJECT.NAME.\n\n"
    "Families:\n"
    "  warm                  warm calls\n"
    "  cold_KIB, cold_idle   a call in a fresh tick, after reading memory or idling\n"
    "  pair_warm, pair_cold_*\n"
    "                        the same for one kind of call and one baseline at a time\n"
    "  pair_clock, pair_quiet\n"
    "                        cold, with clock_gettime kept warm; after a second's sleep\n"
    "  call, batch, burst    the cost of an ID: singly, by 256, on the standard layout\n"
    "  rate, processes       IDs a second, by pinned threads or processes\n"
    "  checked, streams      the same with a count of duplicates; the same on streams\n"
    "  sustained             the same at the standard layout's cap\n"
    "  reply, hop            two CPUs answer each other; a thread moves for each call\n"
    "  open, join            the time to a first ID: alone, and beside a live member\n"
    "  restart[_shared]      the same after kill -9\n"
    "  keeper_*              a member's calls when the keeper is killed or stopped\n"
    "  idle                  CPU time and writes of N idle members\n"
    "  wake, wake_long       how late a waiting call returns\n"
    "  memory, growth        bytes allocated, at first and over time\n"
    "  clock                 the error of timestamps\n"
    "  disturbance*          interrupts, switches and page faults on a minting CPU\n"
    "  tail, fresh, paced, alone, neighbour*\n"
    "                        tails of calls on a schedule; these need isolated CPUs\n\n"
    "Options may name {layout} and {subject}, to give each a registry of its own.\n"
    "A peer exports int64_t peer_next(void *state), which threads call at once and which is\n"
    "negative on failure, and may export void *peer_open(void), which gives the state.\n\n"
    "Exit status: 0 if every run succeeded, 1 if one failed, 2 for wrong usage. The summary\n"
    "gives 1 if it found a duplicate ID or could not measure a figure.\n";

void bench_print_help(void)
{
    puts("usage: sleet-bench [FLAG...]\n\n"
         "Times sleet beside baselines and other ID generators.\n");
    for (const struct flag *flag = flags; flag->name; flag++)
        printf("  %s%-*s %s\n", flag->name, 23 - (int)strlen(flag->name), flag->value, flag->help);
    puts("  --version\n");
    puts(guide);
    puts("Google Benchmark's flags:");
}

static bool read_flag(const char *argument)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (strncmp(argument, flag->name, strlen(flag->name) + !*flag->value) == 0)
            return flag->read(argument + strlen(flag->name));
    warnx("unknown argument '%s'; flags are written --name=value, and --help lists them", argument);
    return false;
}

/* A service's options would have the summary claim the service's machine ID, or write a layout of
 * the benchmarks into its new registry, which would then refuse the service for good. */
static bool names_a_service(const char *options)
{
    regex_t pattern;
    if (regcomp(
            &pattern,
            "(^|[[:space:]])(registry|share|layout|epoch|tick|datacenter|machines?)[[:space:]]*=",
            REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool found = regexec(&pattern, options, 0, NULL, 0) == 0;
    regfree(&pattern);
    return found;
}

static bool flags_agree(bool has_benchmark_flags)
{
    bool has_subjects =
        bench_given.subject_count > sizeof built_in / sizeof *built_in || bench_given.earlier.open;
    if (bench_given.summary && (has_benchmark_flags || has_subjects))
        warnx("the summary picks its own benchmarks, so it takes only --json, --limit, --duration, "
              "--processes, --options and --scratch");
    else if (bench_given.summary && names_a_service(bench_given.options))
        warnx(
            "the summary has a registry and layouts of its own, so leave registry, share, layout, "
            "epoch, tick, datacenter, machine and machines out of --options");
    else if (!bench_given.summary && (bench_given.limit_ns || bench_given.processes))
        warnx("--limit and --processes need --summary; single benchmarks take --duration and "
              "--benchmark_repetitions");
    else
        return true;
    return false;
}

bool bench_read_flags(int argc, char **argv, int given)
{
    memcpy(bench_given.subjects, built_in, sizeof built_in);
    bench_given.subject_count = sizeof built_in / sizeof *built_in;
    for (int i = 1; i < argc; i++)
        if (!read_flag(argv[i]))
            return false;
    if (!flags_agree(argc < given))
        return false;
    if (!bench_given.duration_ns)
        bench_given.duration_ns = BENCH_SECOND_NS / (bench_given.summary ? 4 : 2);
    if (!bench_given.processes)
        bench_given.processes = BENCH_PROCESSES_MAX;
    if (!bench_given.limit_ns)
        bench_given.limit_ns = 55 * BENCH_SECOND_NS;
    const char *temporary = getenv("TMPDIR");
    return *bench_given.scratch || read_scratch(temporary && *temporary ? temporary : "/tmp");
}
