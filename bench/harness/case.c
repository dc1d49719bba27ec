#include "case.h"

#include "timer.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    atomic_uint absent;
    _Atomic int64_t start_ns;
} team;

typedef struct {
    bench_worker worker;
    team *team;
    pthread_t thread;
    int64_t result;
    int64_t done_ns;
} member;

static void *run_member(void *argument)
{
    member *self = argument;
    int cpu = bench_given.cpus[self->worker.index];
    self->result = sleet_pin(self->worker.generator.gen, (unsigned)cpu);

    if (atomic_fetch_sub(&self->team->absent, 1) == 1)
        self->team->start_ns = stopwatch_ns();
    while (!self->team->start_ns)
        sched_yield();
    self->worker.end_ns = self->team->start_ns + bench_given.duration_ns;

    if (self->result >= 0)
        self->result = self->team->work(&self->worker);
    self->done_ns = stopwatch_ns();
    return NULL;
}

double bench_run_workers(bench_run *run, bench_generator generator, unsigned threads,
                         bench_work *work, void *context)
{
    team all = {work, .absent = threads};
    member *members = calloc(threads, sizeof *members);
    if (!members)
        errx(1, "out of memory");
    for (unsigned i = 0; i < threads; i++) {
        members[i] = (member){{generator, i, .context = context}, .team = &all};
        /* Without this thread the others would wait for ever, so failure ends the program. */
        if ((errno = pthread_create(&members[i].thread, NULL, run_member, &members[i])))
            err(1, "cannot start a thread");
    }
    int64_t ids = 0, code = 0, done_ns = 0;
    for (const member *one = members; one < members + threads; one++) {
        pthread_join(one->thread, NULL);
        ids += one->result;
        code = one->result < 0 ? one->result : code;
        done_ns = one->done_ns > done_ns ? one->done_ns : done_ns;
    }
    free(members);
    if (code == 0)
        return (double)ids * 1e9 / (double)(done_ns - all.start_ns);
    bench_fail(run, "a call failed: %s", sleet_strerror((int)code));
    return -1;
}
