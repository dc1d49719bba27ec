#include "histogram.h"

#include <inttypes.h>
#include <math.h>

enum { MILLION = 1000000, ROWS_PER_HALVING = 5 };

static int bucket_of(int64_t value)
{
    int top_bit = 63 - __builtin_clzll((uint64_t)value | HISTOGRAM_STEPS);
    int shift = top_bit - HISTOGRAM_STEP_BITS;
    return shift * HISTOGRAM_STEPS + (int)(value >> shift);
}

static int64_t highest_in(const histogram *self, int bucket)
{
    int shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
    int64_t lowest = (int64_t)(bucket - shift * HISTOGRAM_STEPS) << shift;
    int64_t highest = lowest + ((INT64_C(1) << shift) - 1);
    return highest < self->max_ns ? highest : self->max_ns;
}

void histogram_record(histogram *self, int64_t value_ns)
{
    if (value_ns > self->max_ns)
        self->max_ns = value_ns;
    self->counts[bucket_of(value_ns)]++;
}

void histogram_add(histogram *self, const histogram *other)
{
    if (other->max_ns > self->max_ns)
        self->max_ns = other->max_ns;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        self->counts[i] += other->counts[i];
}

int64_t histogram_count(const histogram *self)
{
    int64_t count = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        count += self->counts[i];
    return count;
}

/* The bucket of the record with this rank, from 1; `reached` counts the records up to its end. */
static int bucket_at(const histogram *self, int64_t rank, int64_t *reached)
{
    int bucket = 0;
    *reached = self->counts[0];
    while (*reached < rank)
        *reached += self->counts[++bucket];
    return bucket;
}

int64_t histogram_percentile(const histogram *self, int64_t millionths)
{
    int64_t count = histogram_count(self);
    int64_t rank =
        count / MILLION * millionths + (count % MILLION * millionths + MILLION - 1) / MILLION;
    int64_t reached;
    return highest_in(self, bucket_at(self, rank, &reached));
}

static double microseconds(int64_t value_ns)
{
    return (double)value_ns / 1000;
}

static void write_footer(const histogram *self, int64_t count, FILE *out)
{
    double mean = 0;
    double mean_square = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS && count > 0; i++) {
        double value = microseconds(highest_in(self, i));
        double weight = (double)self->counts[i] / (double)count;
        mean += weight * value;
        mean_square += weight * value * value;
    }
    fprintf(out, "#[Mean    = %12.3f, StdDeviation   = %12.3f]\n", mean,
            sqrt(fmax(0, mean_square - mean * mean)));
    fprintf(out, "#[Max     = %12.3f, Total count    = %12" PRId64 "]\n",
            microseconds(self->max_ns), count);
    fprintf(out, "#[Buckets = %12d, SubBuckets     = %12d]\n",
            HISTOGRAM_BUCKETS / HISTOGRAM_STEPS - 1, 2 * HISTOGRAM_STEPS);
}

void histogram_write(const histogram *self, FILE *out)
{
    int64_t count = histogram_count(self);
    fprintf(out, "%12s %14s %10s %14s\n\n", "Value", "Percentile", "TotalCount",
            "1/(1-Percentile)");

    /* Rows come ever closer, so that they are even on a plot of 1/(1-percentile). */
    int64_t reached = 0;
    for (int row = 0; reached < count; row++) {
        double within_halving = (double)(row % ROWS_PER_HALVING) / ROWS_PER_HALVING;
        double above = ldexp(1 - within_halving / 2, -(row / ROWS_PER_HALVING));
        int64_t rank = count - (int64_t)(above * (double)count);
        int bucket = bucket_at(self, rank > 0 ? rank : 1, &reached);
        fprintf(out, "%12.3f %2.12f %10" PRId64 " %14.2f\n", microseconds(highest_in(self, bucket)),
                1 - above, reached, 1 / above);
    }
    if (count > 0)
        fprintf(out, "%12.3f %2.12f %10" PRId64 "\n", microseconds(self->max_ns), 1.0, count);
    write_footer(self, count, out);
}
