/* Latencies in log-linear buckets, as in HdrHistogram: exact below 256 ns, and within 1 part in 128
 * above. Recording takes no lock and allocates nothing. */
#ifndef CLI_HISTOGRAM_H
#define CLI_HISTOGRAM_H

#include <stdint.h>
#include <stdio.h>

enum {
    HISTOGRAM_STEP_BITS = 7,
    HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS, /* buckets in each doubling */
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_STEP_BITS) * HISTOGRAM_STEPS
};

/* Starts as all zeros. */
typedef struct {
    int64_t max_ns;
    int64_t counts[HISTOGRAM_BUCKETS];
} histogram;

void histogram_record(histogram *self, int64_t value_ns);
void histogram_add(histogram *self, const histogram *other);
int64_t histogram_count(const histogram *self);

enum { HISTOGRAM_P99 = 990000 };

/* A value that this many millionths of the records do not exceed. It errs upwards. */
int64_t histogram_percentile(const histogram *self, int64_t millionths);

/* Writes HdrHistogram's percentile distribution (.hgrm), in microseconds. */
void histogram_write(const histogram *self, FILE *out);

#endif
