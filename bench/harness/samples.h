/* Every sample is kept, so percentiles are exact. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

/* Room for `count` samples, with every page touched. NULL if memory is short. */
int64_t *bench_samples_allocate(size_t count);

void bench_samples_sort(int64_t *samples, size_t count);

/* The smallest sample that at least `percent` of them do not exceed. `count` is not 0. */
int64_t bench_percentile(const int64_t *sorted, size_t count, double percent);

/* The mean of the samples within 2.5 points of that percentile. Some counters move in steps of
 * 10 ns, and a plain percentile would move with them. */
double bench_smooth_percentile(const int64_t *sorted, size_t count, double percent);

#endif
