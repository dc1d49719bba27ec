/* IDs a second from threads that mint flat out, with a count of the duplicates among them. */
#include "measures.h"

#include "harness/case.h"
#include "harness/cpus.h"
#include "harness/spans.h"
#include "harness/team.h"

#include <stdlib.h>
#include <string.h>

enum { SPANS_EACH = 4096 }; /* a lane needs one or two a millisecond */

static int64_t mint(const bench_worker *worker)
{
    bench_spans *records = worker->context;
    bench_spans own = records[worker->index]; /* its neighbours share its cache line */
    int64_t calls = bench_record_until(worker->generator, worker->end_ns, &own);
    records[worker->index] = own;
    return calls;
}

static void mint_and_check(bench_run *run, const bench_generator *generator, unsigned threads,
                           bench_spans *records, bench_span *spans)
{
    for (size_t i = 0; i < threads; i++)
        records[i] = (bench_spans){spans + i * SPANS_EACH, .capacity = SPANS_EACH};
    bench_team_rate(run, generator, threads, mint, records);
    size_t count = 0;
    for (size_t i = 0; i < threads; i++) {
        memmove(spans + count, records[i].spans, records[i].count * sizeof *spans);
        count += records[i].count;
    }
    bench_uniqueness found = bench_check_spans(spans, count);
    bench_count(run, "checked", (double)found.checked);
    bench_count(run, "duplicates", (double)found.duplicates);
}

static void measure(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    bench_spans *records = calloc(self->threads, sizeof *records);
    bench_span *spans = calloc((size_t)self->threads * SPANS_EACH, sizeof *spans);
    if (records && spans)
        mint_and_check(run, generator, self->threads, records, spans);
    else
        bench_fail(run, "out of memory");
    free(records);
    free(spans);
}

void bench_add_checked(void)
{
    bench_case checked = {"checked", measure, .kinds = BENCH_SLEET | BENCH_PEER, .may_wait = true};
    for (checked.threads = 1; checked.threads;
         checked.threads = bench_more_threads(checked.threads))
        bench_add_cases(&checked);
}
