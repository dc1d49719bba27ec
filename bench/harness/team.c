#include "team.h"

#include "cpus.h"
#include "timer.h"

#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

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
    self->result = bench_repeat(self->worker.generator, 1);

    if (atomic_fetch_sub(&self->team->absent, 1) == 1)
        self->team->start_ns = bench_now_ns();
    while (!self->team->start_ns)
        sched_yield();
    self->worker.end_ns = self->team->start_ns + bench_given.duration_ns;

    if (self->result >= 0)
        self->result = self->team->work(&self->worker);
    self->done_ns = bench_now_ns();
    return NULL;
}

/* Without this thread the others would wait for ever, so failure ends the program. */
static void start_member(member *self)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(self->worker.cpu, &set);
    pthread_attr_t attributes;
    if ((errno = pthread_attr_init(&attributes)) ||
        (errno = pthread_attr_setaffinity_np(&attributes, sizeof set, &set)) ||
        (errno = pthread_create(&self->thread, &attributes, run_member, self)))
        err(1, "cannot start a thread on CPU %u", self->worker.cpu);
    pthread_attr_destroy(&attributes);
}

bool bench_team_run(bench_run *run, const bench_generator *generator, unsigned threads,
                    bench_work *work, void *context, bench_outcome *outcome)
{
    member *members = calloc(threads, sizeof *members);
    if (!members) {
        bench_fail(run, "out of memory");
        return false;
    }
    team all = {.work = work, .absent = threads};
    for (unsigned i = 0; i < threads; i++)
        members[i] = (member){.worker = {generator, i, bench_cpu(i), .context = context}, &all};

    int64_t iterations = bench_start(run);
    for (unsigned i = 0; i < threads; i++) {
        members[i].worker.iterations = iterations;
        start_member(&members[i]);
    }
    *outcome = (bench_outcome){0};
    int64_t code = 0;
    for (const member *one = members; one < members + threads; one++) {
        pthread_join(one->thread, NULL);
        if (one->result < 0)
            code = one->result;
        else
            outcome->ids += one->result;
        if (one->done_ns - all.start_ns > outcome->elapsed_ns)
            outcome->elapsed_ns = one->done_ns - all.start_ns;
    }
    bench_stop(run, (double)outcome->elapsed_ns);
    free(members);

    if (code < 0 && generator->library)
        bench_fail(run, "a call failed: %s", sleet_strerror((int)code));
    else if (code < 0)
        bench_fail(run, "a call gave %lld", (long long)code);
    return code == 0;
}

void bench_team_rate(bench_run *run, const bench_generator *generator, unsigned threads,
                     bench_work *work, void *context)
{
    bench_outcome outcome;
    if (bench_team_run(run, generator, threads, work, context, &outcome))
        bench_count(run, "ids_per_second", (double)outcome.ids * 1e9 / (double)outcome.elapsed_ns);
}
