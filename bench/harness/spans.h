/* A record of the IDs that a thread mints, cheap enough to keep in the loop that is timed. A lane's
 * IDs are consecutive until its tick or block ends, so only the ends of each span are stored. */
#ifndef BENCH_SPANS_H
#define BENCH_SPANS_H

#include "generator.h"

typedef struct {
    int64_t first, last;
} bench_span;

typedef struct {
    bench_span *spans;
    size_t count;
    size_t capacity; /* later spans are not recorded */
} bench_spans;

/* As bench_repeat_until, and records the IDs. */
int64_t bench_record_until(const bench_generator *generator, int64_t end_ns, bench_spans *record);

typedef struct {
    int64_t checked;
    int64_t duplicates; /* an ID that came three times counts twice */
} bench_uniqueness;

/* Sorts the spans, which may be those of many threads. */
bench_uniqueness bench_check_spans(bench_span *spans, size_t count);

#endif
