/* What a warm call costs. */
#include "measures.h"

#include "harness/case.h"
#include "harness/samples.h"
#include "harness/team.h"
#include "harness/timer.h"

enum { BATCH = 256, BURST = 1024, BURSTS_MAX = 4096 };

static int64_t make_calls(const bench_worker *worker)
{
    int64_t id = bench_repeat(worker->generator, worker->iterations);
    return id < 0 ? id : worker->iterations;
}

static int64_t make_batches(const bench_worker *worker)
{
    _Alignas(64) int64_t ids[BATCH];
    sleet *library = worker->generator->library;
    for (int64_t left = worker->iterations; left > 0; left--) {
        int64_t count = sleet_next_batch(library, ids, BATCH);
        if (count != BATCH)
            return count < 0 ? count : SLEET_EAGAIN;
    }
    return worker->iterations * BATCH;
}

static void measure_loop(bench_run *run, const bench_generator *generator, bench_work *work)
{
    bench_outcome outcome;
    if (bench_team_run(run, generator, 1, work, NULL, &outcome))
        bench_count(run, "ns_per_id", (double)outcome.elapsed_ns / (double)outcome.ids);
}

static void measure_calls(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    (void)self;
    measure_loop(run, generator, make_calls);
}

static void measure_batches(bench_run *run, const bench_case *self,
                            const bench_generator *generator)
{
    (void)self;
    measure_loop(run, generator, make_batches);
}

typedef struct {
    int64_t elapsed_ns[BURSTS_MAX];
    size_t count;
} bursts;

static int64_t make_bursts(const bench_worker *worker)
{
    bursts *made = worker->context;
    int64_t end_ns;
    do {
        int64_t start_ns = bench_now_ns();
        int64_t id = bench_repeat(worker->generator, BURST);
        end_ns = bench_now_ns();
        if (id < 0)
            return id;
        made->elapsed_ns[made->count++] = end_ns - start_ns;
        /* Over a tick apart, so that no two bursts share one. */
        while (bench_now_ns() < end_ns + BENCH_MS_NS * 11 / 10)
            continue;
    } while (end_ns < worker->end_ns && made->count < BURSTS_MAX);
    return (int64_t)made->count * BURST;
}

/* The standard layout has small blocks, so this figure includes the borrowing of spares. */
static void measure_bursts(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    bursts made = {0};
    bench_outcome outcome;
    if (!bench_team_run(run, generator, self->threads, make_bursts, &made, &outcome))
        return;
    bench_samples_sort(made.elapsed_ns, made.count);
    bench_count(run, "ns_per_id",
                (double)bench_percentile(made.elapsed_ns, made.count, 50) / BURST);
}

void bench_add_cost(void)
{
    bench_add_cases(&(bench_case){"call", measure_calls, .kinds = BENCH_ALL | BENCH_LOCKED_COUNTER,
                                  .iterated = true, .threads = 1});
    bench_add_cases(&(bench_case){"batch", measure_batches, .kinds = BENCH_SLEET, .iterated = true,
                                  .threads = 1});
    bench_add_cases(&(bench_case){"burst", measure_bursts,
                                  .kinds = BENCH_ALL | BENCH_LOCKED_COUNTER,
                                  .layout = BENCH_STANDARD, .threads = 1});
}
