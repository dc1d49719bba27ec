/* How far timestamps are from CLOCK_REALTIME. It sleeps between edges, so it can run for long. */
#include "measures.h"

#include "harness/case.h"
#include "harness/edge.h"
#include "harness/samples.h"
#include "harness/team.h"
#include "harness/tick.h"

#include <stdlib.h>

/* The pause shares no factor with a keeper's period, so edges fall in every phase of it. */
enum { PAUSE_NS = 17 * BENCH_MS_NS, DOUBT_MAX_NS = 2500, EDGES_MIN = 5, DISCARDS_MAX = 100 };

typedef struct {
    int64_t *errors_ns; /* without their signs */
    size_t count;
    size_t capacity;
    size_t discarded;
    int64_t bound_ns;
} survey;

static int64_t wall_ns(void *library)
{
    (void)library;
    return bench_clock_ns(CLOCK_REALTIME);
}

static int64_t tick_start_ns(void *library)
{
    int64_t id = sleet_next(library);
    return id < 0 ? id : bench_tick_start_ns(library, id);
}

/* A sharp edge counts with the most that its error can be. A blurred one still counts with the
 * least, so that discarding it cannot hide a large error. */
static void note_edge(survey *seen, int64_t error_ns, int64_t doubt_ns)
{
    bool sharp = doubt_ns <= DOUBT_MAX_NS;
    if (sharp)
        seen->errors_ns[seen->count++] = error_ns;
    else
        seen->discarded++;
    int64_t bound_ns = sharp ? error_ns + doubt_ns : error_ns - doubt_ns;
    if (bound_ns > seen->bound_ns)
        seen->bound_ns = bound_ns;
}

static int64_t work(const bench_worker *worker)
{
    survey *seen = worker->context;
    bench_clocks clocks = {wall_ns, tick_start_ns, worker->generator->library};
    while (seen->count < seen->capacity &&
           (bench_now_ns() < worker->end_ns ||
            (seen->count < EDGES_MIN && seen->discarded < DISCARDS_MAX))) {
        bench_sleep_ns(PAUSE_NS);
        bench_edge edge;
        int64_t code = bench_find_edge(&clocks, &edge);
        if (code < 0)
            return code;
        note_edge(seen, llabs(edge.error_ns), edge.doubt_ns);
    }
    return 0;
}

static void report(bench_run *run, survey *seen)
{
    if (seen->count == 0) {
        bench_fail(run, "all %zu edges were bracketed too widely to use", seen->discarded);
        return;
    }
    bench_samples_sort(seen->errors_ns, seen->count);
    bench_count(run, "p50", (double)bench_percentile(seen->errors_ns, seen->count, 50));
    bench_count(run, "p99", (double)bench_percentile(seen->errors_ns, seen->count, 99));
    bench_count(run, "bound", (double)seen->bound_ns);
    bench_count(run, "edges", (double)seen->count);
    bench_count(run, "discarded", (double)seen->discarded);
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    survey seen = {.capacity = (size_t)(bench_given.duration_ns / PAUSE_NS) + EDGES_MIN};
    seen.errors_ns = bench_samples_allocate(seen.capacity);
    if (!seen.errors_ns) {
        bench_fail(run, "no memory for the samples; shorten --duration");
        return;
    }
    bench_outcome outcome;
    if (bench_team_run(run, generator, self->threads, work, &seen, &outcome))
        report(run, &seen);
    free(seen.errors_ns);
}

void bench_add_clock(void)
{
    bench_add_cases(
        &(bench_case){"clock", measure, .kinds = BENCH_LIBRARY, .threads = 1, .may_wait = true});
}
