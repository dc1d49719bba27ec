#include "settings.h"

#include "baselines.h"
#include "timer.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bench_settings bench_given = {.duration_ns = BENCH_SECOND_NS / 2, .options = ""};

static const bench_subject built_in[] = {
    {.name = "sleet", .kind = BENCH_SLEET, .options = ""},
    {.name = "sleet_cas", .kind = BENCH_MODE, .options = "commit=cas"},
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

static bool read_duration(const char *value)
{
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.001 && seconds <= 86400)) {
        warnx("--duration takes seconds, from 0.001 to 86400, not '%s'", value);
        return false;
    }
    bench_given.duration_ns = (int64_t)(seconds * 1e9);
    return true;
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
    {"--duration=", "SECONDS", "length of each run but call, batch and open (0.5)", read_duration},
    {"--options=", "OPTIONS", "library options for every sleet subject", read_options},
    {"--variant=", "NAME:OPTIONS", "also time sleet with these options", read_variant},
    {"--peer=", "NAME:FILE", "also time the generator in this shared object", read_peer},
    {"--scratch=", "DIRECTORY", "where the registries go ($TMPDIR, or /tmp)", read_scratch},
    {0},
};

static const char guide[] =
    "Benchmarks are named FAMILY/SUBJECT/threads:N. Their counters are the results, in\n"
    "nanoseconds unless the name says otherwise. Those that need more CPUs are left out.\n"
    "Where the subject is `all`, the subjects take turns, in heats of up to four sleet\n"
    "generators, and counters are SUBJECT.NAME.\n\n"
    "Families:\n"
    "  warm                  warm calls\n"
    "  cold_KIB, cold_idle   a call in a fresh tick, after reading memory or idling\n"
    "  call, batch, burst    the cost of an ID: singly, by 256, on the standard layout\n"
    "  rate, processes       IDs a second, by pinned threads or processes\n"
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
    "  fresh, paced, alone, neighbour*\n"
    "                        tails of calls on a schedule; these need isolated CPUs\n\n"
    "Options may name {layout} and {subject}, to give each a registry of its own.\n"
    "A peer exports int64_t peer_next(void *state), which threads call at once and which is\n"
    "negative on failure, and may export void *peer_open(void), which gives the state.\n\n"
    "Exit status: 0 if every run succeeded, 1 if one failed, 2 for wrong usage.\n";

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
        if (strncmp(argument, flag->name, strlen(flag->name)) == 0)
            return flag->read(argument + strlen(flag->name));
    warnx("unknown argument '%s'; flags are written --name=value, and --help lists them", argument);
    return false;
}

bool bench_read_flags(int argc, char **argv)
{
    memcpy(bench_given.subjects, built_in, sizeof built_in);
    bench_given.subject_count = sizeof built_in / sizeof *built_in;
    for (int i = 1; i < argc; i++)
        if (!read_flag(argv[i]))
            return false;
    const char *temporary = getenv("TMPDIR");
    return *bench_given.scratch || read_scratch(temporary && *temporary ? temporary : "/tmp");
}
