/* What interrupts a CPU that mints flat out. `floor` shows what the host does to it anyway. */
#include "measures.h"

#include "harness/case.h"
#include "harness/interrupts.h"
#include "harness/team.h"
#include "harness/timer.h"

#include <sys/resource.h>

typedef struct {
    bench_interrupts interrupts[2]; /* before and after */
    struct rusage usage[2];
    bool readable;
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
    census *taken = worker->context;
    /* The steady state: a few ticks first, and a first reading, fault in all that they touch. */
    int64_t calls = bench_repeat_until(worker->generator, bench_now_ns() + 5 * BENCH_MS_NS);
    if (calls < 0)
        return calls;
    taken->readable = count_interrupts(worker->cpu, &taken->interrupts[0]);
    getrusage(RUSAGE_THREAD, &taken->usage[0]);
    calls = bench_repeat_until(worker->generator, bench_now_ns() + bench_given.duration_ns);
    getrusage(RUSAGE_THREAD, &taken->usage[1]);
    taken->readable &= count_interrupts(worker->cpu, &taken->interrupts[1]);
    return calls;
}

static void count_per_second(bench_run *run, const char *name, int64_t before, int64_t after)
{
    bench_count(run, name, (double)(after - before) * 1e9 / (double)bench_given.duration_ns);
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    census taken = {0};
    bench_outcome outcome;
    if (!bench_team_run(run, generator, self->threads, work, &taken, &outcome))
        return;
    const struct rusage *usage = taken.usage;
    count_per_second(run, "faults", usage[0].ru_minflt + usage[0].ru_majflt,
                     usage[1].ru_minflt + usage[1].ru_majflt);
    count_per_second(run, "switches", usage[0].ru_nvcsw + usage[0].ru_nivcsw,
                     usage[1].ru_nvcsw + usage[1].ru_nivcsw);
    /* Containers often hide the table. */
    if (!taken.readable)
        return;
    const bench_interrupts *counts = taken.interrupts;
    count_per_second(run, "timer", counts[0].timer, counts[1].timer);
    count_per_second(run, "from_cpus", counts[0].from_cpus, counts[1].from_cpus);
    count_per_second(run, "other", counts[0].other, counts[1].other);
}

void bench_add_disturbance(void)
{
    bench_add_cases(
        &(bench_case){"disturbance", BENCH_LIBRARY | BENCH_FLOOR, measure, .threads = 1});
    bench_add_cases(&(bench_case){"disturbance_pinned", BENCH_SLEET, measure, .threads = 1,
                                  .pin_keeper = true});
}
