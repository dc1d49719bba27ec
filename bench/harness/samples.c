#include "samples.h"

#include <stdlib.h>
#include <string.h>

int64_t *bench_samples_allocate(size_t count)
{
    int64_t *samples = reallocarray(NULL, count, sizeof *samples);
    /* Not zeros, which the compiler would turn into a calloc that touches nothing. */
    return samples ? memset(samples, 0xff, count * sizeof *samples) : NULL;
}

static int compare(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void bench_samples_sort(int64_t *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
}

static size_t index_of(size_t count, double percent)
{
    /* In whole millionths: in floating point, 99.9% of 1,000 comes to just over 999. */
    size_t millionths = (size_t)(percent * 1e4 + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
    size_t rank = (count * millionths + 999999) / 1000000;
    return rank ? rank - 1 : 0;
}

int64_t bench_percentile(const int64_t *sorted, size_t count, double percent)
{
    return sorted[index_of(count, percent)];
}

double bench_smooth_percentile(const int64_t *sorted, size_t count, double percent)
{
    size_t first = index_of(count, percent - 2.5), last = index_of(count, percent + 2.5);
    double sum = 0;
    for (size_t i = first; i <= last; i++)
        sum += (double)sorted[i];
    return sum / (double)(last - first + 1);
}
