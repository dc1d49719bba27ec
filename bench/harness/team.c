#include "team.h"

#include "cpus.h"
#include "process.h"
#include "timer.h"

#include <err.h>
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct team team;

typedef struct {
    bench_worker worker;
    team *team;
    pthread_t thread;
    pid_t process;
    int64_t result;
    int64_t done_ns;
} member;

/* In shared memory. */
struct team {
    bench_work *work;
    atomic_uint absent;
    _Atomic int64_t start_ns;
    member members[];
};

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
static void start_thread(member *self)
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

static void start_process(member *self)
{
    pid_t child = bench_fork();
    if (child == 0) {
        bool pinned = bench_move_to(self->worker.cpu);
        run_member(self);
        _exit(!pinned);
    }
    self->process = child;
}

static void await_member(const member *self)
{
    int status;
    if (!self->process)
        pthread_join(self->thread, NULL);
    else if (waitpid(self->process, &status, 0) < 0 || status != 0)
        errx(1, "the process on CPU %u failed", self->worker.cpu);
}

bool bench_team_run(bench_run *run, const bench_generator *generator, unsigned threads,
                    bench_work *work, void *context, bench_outcome *outcome)
{
    size_t size = sizeof(team) + threads * sizeof(member);
    team *all = bench_map_shared(size);
    all->work = work;
    all->absent = threads;
    member *members = all->members;
    for (unsigned i = 0; i < threads; i++)
        members[i] = (member){.worker = {generator, i, bench_cpu(i), .context = context}, all};

    int64_t iterations = bench_start(run);
    for (unsigned i = 0; i < threads; i++) {
        members[i].worker.iterations = iterations;
        (generator->forks ? start_process : start_thread)(&members[i]);
    }
    *outcome = (bench_outcome){0};
    int64_t code = 0;
    for (const member *one = members; one < members + threads; one++) {
        await_member(one);
        if (one->result < 0)
            code = one->result;
        else
            outcome->ids += one->result;
        if (one->done_ns - all->start_ns > outcome->elapsed_ns)
            outcome->elapsed_ns = one->done_ns - all->start_ns;
    }
    bench_stop(run, (double)outcome->elapsed_ns);
    munmap(all, size);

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
