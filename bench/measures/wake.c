/* How long after a tick's edge a call that waited for it returns. Every other tick is polled with
 * sleet_try_next instead: that is the soonest possible, and has the same clock error. */
#include "measures.h"

#include "harness/case.h"
#include "harness/samples.h"
#include "harness/team.h"
#include "harness/tick.h"

#include <stdlib.h>

typedef struct {
    int64_t *waited_ns;
    int64_t *polled_ns;
    size_t count;
    size_t capacity;
    int64_t wall_ns; /* spent in waiting calls */
    int64_t cpu_ns;
} wakings;

/* Returns 0 once this tick has no ID left, or a negative code. */
static int64_t use_up_tick(const bench_worker *worker)
{
    /* Bounded, for an emulated CPU may be too slow ever to reach the cap. */
    do {
        for (int i = 0; i < 4096; i++) {
            int64_t id = sleet_try_next(worker->generator->library);
            if (id < 0)
                return id == SLEET_EAGAIN ? 0 : id;
        }
    } while (bench_now_ns() < worker->end_ns + BENCH_SECOND_NS);
    return SLEET_EAGAIN;
}

static int64_t lateness_ns(sleet *library, int64_t id)
{
    int64_t now_ns = bench_clock_ns(CLOCK_REALTIME);
    return now_ns - bench_tick_start_ns(library, id);
}

static int64_t wait_once(sleet *library, wakings *seen)
{
    int64_t cpu_ns = bench_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t wall_ns = bench_now_ns();
    int64_t id = sleet_next(library);
    if (id < 0)
        return id;
    seen->waited_ns[seen->count] = lateness_ns(library, id);
    seen->wall_ns += bench_now_ns() - wall_ns;
    seen->cpu_ns += bench_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    return 0;
}

static int64_t poll_once(sleet *library, wakings *seen)
{
    int64_t id;
    while ((id = sleet_try_next(library)) == SLEET_EAGAIN)
        continue;
    if (id < 0)
        return id;
    seen->polled_ns[seen->count] = lateness_ns(library, id);
    return 0;
}

static int64_t work(const bench_worker *worker)
{
    sleet *library = worker->generator->library;
    wakings *seen = worker->context;
    do {
        int64_t code;
        if ((code = use_up_tick(worker)) || (code = wait_once(library, seen)) ||
            (code = use_up_tick(worker)) || (code = poll_once(library, seen)))
            return code;
    } while (++seen->count < seen->capacity && bench_now_ns() < worker->end_ns);
    return 0;
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    wakings seen = {.capacity = (size_t)(bench_given.duration_ns / BENCH_MS_NS) + 1};
    seen.waited_ns = bench_samples_allocate(2 * seen.capacity);
    if (!seen.waited_ns) {
        bench_fail(run, "no memory for the samples; shorten --duration");
        return;
    }
    seen.polled_ns = seen.waited_ns + seen.capacity;
    bench_outcome outcome;
    if (bench_team_run(run, generator, self->threads, work, &seen, &outcome)) {
        bench_samples_sort(seen.waited_ns, seen.count);
        bench_samples_sort(seen.polled_ns, seen.count);
        bench_count(run, "p50", (double)bench_percentile(seen.waited_ns, seen.count, 50));
        bench_count(run, "p99", (double)bench_percentile(seen.waited_ns, seen.count, 99));
        bench_count(run, "polled_p50", (double)bench_percentile(seen.polled_ns, seen.count, 50));
        bench_count(run, "polled_p99", (double)bench_percentile(seen.polled_ns, seen.count, 99));
        bench_count(run, "cpu_share", (double)seen.cpu_ns / (double)seen.wall_ns);
    }
    free(seen.waited_ns);
}

void bench_add_wake(void)
{
    bench_add_cases(&(bench_case){"wake", measure, .kinds = BENCH_SLEET, .layout = BENCH_STANDARD,
                                  .threads = 1, .may_wait = true});
    bench_add_cases(&(bench_case){"wake_long", measure, .kinds = BENCH_SLEET, .layout = BENCH_SLOW,
                                  .threads = 1, .may_wait = true});
}
