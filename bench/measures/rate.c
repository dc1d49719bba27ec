/* IDs a second from threads that mint flat out. sleet's are also checked for duplicates. A lane's
 * IDs are consecutive until its tick or block ends, so a thread keeps only the ends of each span,
 * which is cheap enough for the loop that is timed. */
#include "measures.h"

#include "common/ledger.h"
#include "harness/calls.h"

#include <err.h>
#include <stdlib.h>

enum {
    CALLS_PER_LOOK = 2048, /* at the stopwatch */
    SPANS_MAX = 4096       /* later ones are not kept; a lane needs one or two a millisecond */
};

typedef struct {
    _Alignas(128) size_t count;
    ledger_entry spans[SPANS_MAX];
} thread_record;

static void keep(thread_record *record, int64_t first, int64_t last)
{
    if (first >= 0 && record->count < SPANS_MAX)
        record->spans[record->count++] = (ledger_entry){first, .last = last};
}

static int64_t mint_and_record(const bench_worker *worker)
{
    thread_record *record = (thread_record *)worker->context + worker->index;
    sleet *gen = worker->generator.gen;
    int64_t first = INT64_MIN, last = INT64_MIN, calls = 0;
    record->count = 0;
    do {
        for (int i = 0; i < CALLS_PER_LOOK; i++) {
            int64_t id = sleet_next(gen);
            if (__builtin_expect(id - 1 != last, 0)) {
                if (id < 0)
                    return id;
                keep(record, first, last);
                first = id;
            }
            last = id;
        }
        calls += CALLS_PER_LOOK;
    } while (stopwatch_ns() < worker->end_ns);
    keep(record, first, last);
    return calls;
}

static void count_duplicates(const ledger_entry *repeat, const ledger_entry *original,
                             int64_t count, void *duplicates)
{
    (void)repeat, (void)original;
    *(int64_t *)duplicates += count;
}

static void check(bench_run *run, const thread_record *records, unsigned threads)
{
    ledger book = {0};
    int64_t checked = 0, duplicates = 0;
    for (const thread_record *record = records; record < records + threads; record++)
        for (size_t i = 0; i < record->count && ledger_add(&book, record->spans[i]); i++)
            checked += record->spans[i].last - record->spans[i].first + 1;
    ledger_settle(&book, INT64_MAX, count_duplicates, &duplicates);
    ledger_free(&book);
    bench_count(run, "checked", (double)checked);
    bench_count(run, "duplicates", (double)duplicates);
}

static void measure_sleet(bench_run *run, const bench_case *self, bench_generator generator)
{
    thread_record *records = aligned_alloc(128, self->threads * sizeof *records);
    if (!records)
        errx(1, "out of memory");
    double rate = bench_run_workers(run, generator, self->threads, mint_and_record, records);
    if (rate >= 0) {
        bench_count(run, "ids_per_second", rate);
        check(run, records, self->threads);
    }
    free(records);
}

static int64_t repeat(const bench_worker *worker)
{
    const bench_call *call = worker->context;
    int64_t calls = 0;
    do {
        call->repeat(worker->generator, 0, CALLS_PER_LOOK);
        calls += CALLS_PER_LOOK;
    } while (stopwatch_ns() < worker->end_ns);
    return calls;
}

static void measure_other(bench_run *run, const bench_case *self, bench_generator generator)
{
    bench_call call = *self->call;
    bench_count(run, "ids_per_second",
                bench_run_workers(run, generator, self->threads, repeat, &call));
}

void bench_add_rate(void)
{
    for (unsigned threads = 1; threads; threads = bench_more_threads(threads)) {
        bench_case rate = {"rate", measure_sleet, .wide = true, .may_wait = true, threads};
        bench_add_case(rate, &bench_next);
        rate.measure = measure_other;
        bench_add_case(rate, &bench_textbook);
        bench_add_case(rate, &bench_counter);
    }
}
