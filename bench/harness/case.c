#include "case.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"

bench_settings bench_given;

unsigned bench_more_threads(unsigned threads)
{
    unsigned cpus = (unsigned)bench_given.cpu_count;
    if (threads >= cpus)
        return 0;
    return 2 * threads < cpus ? 2 * threads : cpus;
}

enum { CASES_MAX = 96 };

sleet *bench_open(sleet *(*open)(const char *options, sleet_error *error), const bench_case *self,
                  sleet_error *error)
{
    /* The wide layout's time bits last two years, so it counts from this New Year. */
    time_t now = time(NULL);
    struct tm today;
    gmtime_r(&now, &today);
    char options[2 * CLI_OPTIONS_SIZE] = "machine=auto ", registry[PATH_MAX + 16];
    if (self->wide)
        sprintf(options, "layout=time:36,sequence:27 epoch=%d-01-01 ", 1900 + today.tm_year);
    /* A registry serves one layout. Any path fits, even if each of its bytes needs an escape. */
    sprintf(registry, "%s/%s", bench_given.scratch, self->wide ? "wide" : "standard");
    cli_append_option(options, "registry", registry);
    size_t used = strlen(options);
    snprintf(options + used, sizeof options - used, "%s %s", bench_given.options,
             self->options ? self->options : "");
    return open(options, error);
}

static uint64_t count_waits(sleet *gen)
{
    sleet_statistics statistics;
    sleet_stats(gen, &statistics, sizeof statistics);
    return statistics.waits;
}

static void measure(bench_run *run, const bench_case *self, bench_generator generator)
{
    /* The first calls may have to wait for the last run's mark to pass. */
    int64_t id = sleet_next(generator.gen);
    if (id >= 0)
        id = sleet_stream_next(generator.gen, generator.stream);
    if (id < 0) {
        bench_fail(run, "the first call failed: %s", sleet_strerror((int)id));
        return;
    }
    uint64_t waits = count_waits(generator.gen);
    self->measure(run, self, generator);
    waits = count_waits(generator.gen) - waits;
    if (waits && !self->may_wait)
        bench_fail(run, "%" PRIu64 " calls waited, for the layout's cap or at the fence", waits);
}

static void run_case(bench_run *run, const void *self)
{
    bench_cycles_per_ns();
    sleet_error error;
    sleet *gen = bench_open(sleet_open, self, &error);
    if (gen)
        measure(run, self, (bench_generator){gen, sleet_stream_for(gen, 0)});
    else
        bench_fail(run, "%s", error.message);
    sleet_close(gen);
}

void bench_add_case(bench_case pattern, const bench_call *call)
{
    static bench_case cases[CASES_MAX];
    static size_t count;
    if (pattern.threads > bench_given.cpu_count)
        return;
    if (count == CASES_MAX)
        errx(1, "there are too many benchmarks");
    pattern.call = call;
    cases[count] = pattern;
    char name[96];
    snprintf(name, sizeof name, "%s/%s/threads:%u", pattern.family, call->name, pattern.threads);
    bench_register(name, run_case, &cases[count++]);
}

typedef struct {
    bench_work *work;
    bench_worker pattern;
    _Atomic int64_t ids, code, done_ns;
    _Atomic size_t finished;
} shift;

static void run_worker(const cli_member *self, void *context)
{
    shift *all = context;
    bench_worker worker = all->pattern;
    worker.index = (unsigned)self->index;
    worker.end_ns = self->team->start_ns + bench_given.duration_ns;
    int64_t result = self->cpu < 0 ? self->cpu : all->work(&worker);
    if (result < 0)
        all->code = result;
    all->ids += result;
    if (++all->finished == self->team->count)
        all->done_ns = stopwatch_ns();
}

double bench_run_workers(bench_run *run, bench_generator generator, unsigned threads,
                         bench_work *work, void *context)
{
    shift all = {work, .pattern = {generator, .context = context}};
    cli_team team = {run_worker,          &all, threads, generator.gen, bench_given.cpus,
                     .cpu_count = threads};
    if ((errno = cli_start_team(&team)))
        err(1, "cannot start a thread");
    cli_join_team(&team);
    if (all.code == 0)
        return (double)all.ids * 1e9 / (double)(all.done_ns - team.start_ns);
    bench_fail(run, "a call failed: %s", sleet_strerror((int)all.code));
    return -1;
}

void bench_copy_text(char *to, size_t size, const char *text)
{
    for (; *text && size > 1; text++, size--)
        *to++ = (char)((unsigned char)*text < ' ' || (unsigned char)*text > '~' ? '?' : *text);
    *to = '\0';
}
