/* What interrupts a CPU that mints flat out. `counter` shows what the host does to it anyway. */
#include "measures.h"

#include "harness/case.h"
#include "harness/cpus.h"
#include "harness/interrupts.h"
#include "harness/team.h"
#include "harness/timer.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { FAULTS, SWITCHES, TIMER, FROM_CPUS, OTHER, KINDS };
static const char *const names[KINDS] = {"faults", "switches", "timer", "from_cpus", "other"};

typedef struct {
    int64_t counts[KINDS];
    bool has_interrupts; /* containers often hide them */
} census;

static bool count_interrupts(unsigned cpu, bench_interrupts *counts)
{
    FILE *table = fopen("/proc/interrupts", "re");
    if (!table)
        return false;
    bool found = bench_read_interrupts(table, cpu, counts);
    fclose(table);
    return found;
}

static int64_t work(const bench_worker *worker)
{
    /* The steady state: a few ticks first fault in all that they touch. */
    int64_t calls = bench_repeat_until(worker->generator, bench_now_ns() + 5 * BENCH_MS_NS);
    if (calls < 0)
        return calls;
    bench_interrupts first = {0}, last = {0};
    struct rusage before, after;
    bool readable = count_interrupts(worker->cpu, &first);
    getrusage(RUSAGE_THREAD, &before);
    calls = bench_repeat_until(worker->generator, bench_now_ns() + bench_given.duration_ns);
    getrusage(RUSAGE_THREAD, &after);
    readable &= count_interrupts(worker->cpu, &last);

    census *taken = worker->context;
    taken[worker->index] = (census){
        .counts[FAULTS] = after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt,
        .counts[SWITCHES] = after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw,
        .counts[TIMER] = last.timer - first.timer,
        .counts[FROM_CPUS] = last.from_cpus - first.from_cpus,
        .counts[OTHER] = last.other - first.other,
        .has_interrupts = readable,
    };
    return calls;
}

/* Per CPU and second. */
static void report(bench_run *run, const census *taken, unsigned threads)
{
    for (size_t kind = 0; kind < (taken->has_interrupts ? KINDS : TIMER); kind++) {
        int64_t total = 0;
        for (unsigned i = 0; i < threads; i++)
            total += taken[i].counts[kind];
        bench_count(run, names[kind],
                    (double)total * 1e9 / (double)bench_given.duration_ns / threads);
    }
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    census *taken = calloc(self->threads, sizeof *taken);
    bench_outcome outcome;
    if (!taken)
        bench_fail(run, "out of memory");
    else if (bench_team_run(run, generator, self->threads, work, taken, &outcome))
        report(run, taken, self->threads);
    free(taken);
}

void bench_add_disturbance(void)
{
    bench_add_cases(&(bench_case){"disturbance_pinned", measure, .kinds = BENCH_SLEET, .threads = 1,
                                  .pin_keeper = true});
    bench_add_cases(&(bench_case){"disturbance", measure, .kinds = BENCH_LIBRARY | BENCH_COUNTER,
                                  .threads = 1});
    /* With no CPU left idle, the keeper has to take one from a minting thread. */
    unsigned cpus = bench_cpu_count();
    if (cpus > 1)
        bench_add_cases(&(bench_case){"disturbance", measure, .kinds = BENCH_SLEET | BENCH_COUNTER,
                                      .threads = cpus});
}
