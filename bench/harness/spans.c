#include "spans.h"

#include "timer.h"

#include <stdlib.h>

static void keep(bench_spans *record, bench_span span)
{
    if (span.first >= 0 && record->count < record->capacity)
        record->spans[record->count++] = span;
}

int64_t bench_record_until(const bench_generator *generator, int64_t end_ns, bench_spans *record)
{
    bench_next *next = generator->next;
    void *state = generator->state;
    bench_span span = {INT64_MIN, INT64_MIN};
    int64_t calls = 0;
    do {
        for (int i = 0; i < BENCH_CALLS_PER_LOOK; i++) {
            int64_t id = next(state);
            if (__builtin_expect(id - 1 != span.last, 0)) {
                if (id < 0)
                    return id;
                keep(record, span);
                span.first = id;
            }
            span.last = id;
        }
        calls += BENCH_CALLS_PER_LOOK;
    } while (bench_now_ns() < end_ns);
    keep(record, span);
    return calls;
}

static int compare(const void *left, const void *right)
{
    const bench_span *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

bench_uniqueness bench_check_spans(bench_span *spans, size_t count)
{
    qsort(spans, count, sizeof *spans, compare);
    bench_uniqueness found = {0};
    int64_t highest = -1;
    for (const bench_span *span = spans; span < spans + count; span++) {
        found.checked += span->last - span->first + 1;
        if (span->first <= highest)
            found.duplicates += (span->last < highest ? span->last : highest) - span->first + 1;
        if (span->last > highest)
            highest = span->last;
    }
    return found;
}
