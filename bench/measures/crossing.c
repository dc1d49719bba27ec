/* IDs that must rise from one CPU to another, on the standard layout, whose spares are few. */
#include "measures.h"

#include "harness/case.h"
#include "harness/cpus.h"
#include "harness/team.h"
#include "harness/timer.h"

enum { HUNG_UP = -1, CALLS_PER_LOOK = 64 };

typedef struct {
    _Alignas(128) _Atomic int64_t id;
} mailbox;

/* Each ID is minted after the other thread's last, and handed back. */
static int64_t answer(const bench_worker *worker)
{
    mailbox *boxes = worker->context;
    _Atomic int64_t *in = &boxes[worker->index].id, *out = &boxes[!worker->index].id;
    int64_t count = 0, sent = (int64_t)worker->index;
    while (sent >= 0 && (count % CALLS_PER_LOOK || !count || bench_now_ns() < worker->end_ns)) {
        int64_t asked;
        while ((asked = atomic_load_explicit(in, memory_order_acquire)) != HUNG_UP && asked <= sent)
            continue;
        if (asked == HUNG_UP)
            break;
        sent = sleet_next_after(worker->generator->library, asked);
        if (sent >= 0)
            atomic_store_explicit(out, sent, memory_order_release);
        count++;
    }
    *out = HUNG_UP;
    return sent < 0 ? sent : count;
}

static void measure_reply(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    mailbox boxes[2] = {{1}, {0}}; /* the first thread begins */
    bench_team_rate(run, generator, self->threads, answer, boxes);
}

/* The move takes far longer than a call, so a generator shows here only if it has to wait. */
static int64_t hop(const bench_worker *worker)
{
    const unsigned *cpus = worker->context;
    int64_t count = 0;
    do {
        if (!bench_move_to(cpus[++count % 2]))
            return SLEET_EINVAL;
        int64_t id = sleet_next(worker->generator->library);
        if (id < 0)
            return id;
    } while (bench_now_ns() < worker->end_ns);
    return count;
}

static void measure_hop(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    unsigned cpus[] = {bench_cpu(0), bench_cpu(1)};
    bench_team_rate(run, generator, self->threads, hop, cpus);
}

void bench_add_crossing(void)
{
    if (bench_cpu_count() < 2)
        return;
    bench_add_cases(&(bench_case){"reply", measure_reply, .kinds = BENCH_LIBRARY,
                                  .layout = BENCH_STANDARD, .threads = 2, .may_wait = true});
    bench_add_cases(&(bench_case){"hop", measure_hop, .kinds = BENCH_LIBRARY,
                                  .layout = BENCH_STANDARD, .threads = 1, .may_wait = true});
}
