/* Compares a generator's clock with the wall clock, by the only thing that its IDs show: the moment
 * at which their tick changes. */
#ifndef BENCH_EDGE_H
#define BENCH_EDGE_H

#include <stdint.h>

typedef struct {
    int64_t (*wall_ns)(void *context);
    int64_t (*tick_start_ns)(void *context); /* of a new ID; negative on failure */
    void *context;
} bench_clocks;

typedef struct {
    int64_t error_ns; /* positive if the generator is ahead */
    int64_t doubt_ns; /* the true error is at most this far from error_ns */
} bench_edge;

/* Mints until the tick changes. Returns 0, or the negative code of a failed call. */
int64_t bench_find_edge(const bench_clocks *clocks, bench_edge *edge);

#endif
