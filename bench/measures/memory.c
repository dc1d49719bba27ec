/* What a generator allocates: when it opens, and as it runs. */
#include "measures.h"

#include "harness/case.h"
#include "harness/footprint.h"
#include "harness/team.h"
#include "harness/timer.h"

/* Run alone, with one repetition, this includes what the library sets up once for the process. */
static void measure_open(bench_run *run, const void *subject)
{
    /* Takes hwloc's own start-up out of the figure. keeper=manual does the same for the stack. */
    sleet_close(sleet_inspect("registry=none", NULL));

    int64_t before = bench_allocated_bytes();
    sleet *library = bench_open_library(run, subject, BENCH_STANDARD, "keeper=manual");
    if (!library)
        return;
    int64_t id = sleet_next(library);
    int64_t after = bench_allocated_bytes();
    sleet_description description;
    sleet_describe(library, &description, sizeof description);
    sleet_close(library);

    bench_start(run);
    bench_stop(run, 0);
    if (id < 0)
        bench_fail(run, "the first call failed: %s", sleet_strerror((int)id));
    bench_count(run, "lanes", (double)description.lanes);
    bench_count(run, "allocated", (double)(after - before));
    bench_count(run, "static", (double)bench_static_bytes("/libsleet.so"));
}

typedef struct {
    int64_t start;
    int64_t peak[2]; /* of each half of the run */
} history;

/* Reclaiming in batches draws a sawtooth, so flat means that the peaks do not rise. */
static int64_t watch(const bench_worker *worker)
{
    history *seen = worker->context;
    seen->peak[0] = seen->peak[1] = seen->start = bench_allocated_bytes();
    for (int64_t left_ns; (left_ns = worker->end_ns - bench_now_ns()) > 0;) {
        int64_t id = bench_repeat(worker->generator, 1024);
        if (id < 0)
            return id;
        bench_sleep_ns(10 * BENCH_MS_NS);
        int64_t bytes = bench_allocated_bytes();
        int64_t *peak = &seen->peak[left_ns < bench_given.duration_ns / 2];
        *peak = bytes > *peak ? bytes : *peak;
    }
    return 0;
}

static void measure_growth(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    history seen;
    bench_outcome outcome;
    if (!bench_team_run(run, generator, self->threads, watch, &seen, &outcome))
        return;
    bench_count(run, "first_half", (double)(seen.peak[0] - seen.start));
    bench_count(run, "second_half", (double)(seen.peak[1] - seen.start));
}

void bench_add_memory(void)
{
    if (bench_allocated_bytes() < 0)
        return;
    bench_register("memory/sleet/threads:1", BENCH_ONCE, measure_open, &bench_given.subjects[0]);
    bench_add_cases(&(bench_case){"growth", measure_growth, .kinds = BENCH_SLEET,
                                  .layout = BENCH_STANDARD, .threads = 1, .may_wait = true});
}
