/* Percentiles of single calls on a schedule. They include the timer, which `empty` shows alone. */
#include "measures.h"

#include "harness/case.h"
#include "harness/cpus.h"
#include "harness/samples.h"
#include "harness/schedule.h"
#include "harness/team.h"
#include "harness/timer.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int64_t period_ns;
    int64_t scatter_ns;
    unsigned timed_threads; /* any others mint flat out */
} load;

typedef struct {
    bench_schedule schedule; /* the first thread's; the samples of the others follow its own */
    unsigned timed_threads;
} plan;

static int64_t work(const bench_worker *worker)
{
    const plan *shared = worker->context;
    /* A little longer than the schedule, whose first call is due after one period. */
    if (worker->index >= shared->timed_threads)
        return bench_repeat_until(worker->generator, worker->end_ns + BENCH_MS_NS);
    bench_schedule own = shared->schedule;
    own.seed = worker->index + 1;
    own.response += worker->index * own.count;
    own.service += worker->index * own.count;
    return bench_follow_schedule(&own, worker->generator->next, worker->generator->state);
}

static void report(bench_run *run, const char *prefix, int64_t *samples, size_t count)
{
    static const double percents[] = {50, 90, 99, 99.9, 99.99, 100};
    bench_samples_sort(samples, count);
    for (size_t i = 0; i < sizeof percents / sizeof *percents; i++) {
        char name[32];
        snprintf(name, sizeof name, "%sp%g", prefix, percents[i]);
        int64_t cycles = bench_percentile(samples, count, percents[i]);
        bench_count(run, name, (double)cycles / bench_cycles_per_ns());
    }
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    const load *given = self->details;
    size_t each = (size_t)((bench_given.duration_ns + given->period_ns - 1) / given->period_ns);
    size_t count = each * given->timed_threads;
    int64_t *samples = bench_samples_allocate(2 * count);
    if (!samples) {
        bench_fail(run, "no memory for %zu samples; shorten --duration", count);
        return;
    }
    plan shared = {
        .schedule = {.period = (int64_t)((double)given->period_ns * bench_cycles_per_ns()),
                     .scatter = (int64_t)((double)given->scatter_ns * bench_cycles_per_ns()) + 1,
                     .count = each,
                     .response = samples,
                     .service = samples + count},
        .timed_threads = given->timed_threads,
    };
    bench_outcome outcome;
    if (bench_team_run(run, generator, self->threads, work, &shared, &outcome)) {
        report(run, "", shared.schedule.response, count);
        report(run, "service_", shared.schedule.service, count);
        bench_count(run, "samples", (double)count);
    }
    free(samples);
}

void bench_add_latency(void)
{
    enum {
        SUBJECTS = BENCH_ALL & ~BENCH_MODE & ~BENCH_MEMBER,
        OURS = SUBJECTS & ~BENCH_PEER & ~BENCH_EMPTY
    };
    /* Scattered so little that no two calls share a tick. */
    static const load fresh = {2000000, 900000, 1};
    static const load paced = {10000, 10000, 2};
    /* Within the share that the standard layout assures to each of 192 CPUs. */
    static const load quiet = {100000, 100000, 1};

    static const bench_case cases[] = {
        {"fresh", measure, .kinds = SUBJECTS, .layout = BENCH_STANDARD, .threads = 1,
         .details = &fresh},
        /* Wide: catching up after a long stall would run into the standard cap. */
        {"paced", measure, .kinds = SUBJECTS, .threads = 2, .details = &paced},
        {"alone", measure, .kinds = OURS, .threads = 1, .details = &quiet},
        {"neighbour", measure, .kinds = OURS, .threads = 2, .details = &quiet},
        /* Here the neighbour uses up the spares, and waits. */
        {"neighbour_at_cap", measure, .kinds = BENCH_SLEET, .layout = BENCH_STANDARD, .threads = 2,
         .may_wait = true, .details = &quiet},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        bench_add_cases(&cases[i]);

    /* The summary's. Where there is a second CPU, the keeper runs there. */
    static const load steady = {BENCH_SECOND_NS / BENCH_TAIL_PER_SECOND, 1000, 1};
    const bench_case tail = {"tail",       measure,          &steady,
                             .threads = 1, .may_wait = true, .pin_keeper = bench_cpu_count() > 1};
    bench_add_case(&tail, bench_subject_named("sleet"));
    bench_add_case(&tail, bench_subject_named("cas"));
    bench_add_case(&tail, bench_subject_named("empty"));
}
