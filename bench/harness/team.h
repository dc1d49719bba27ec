/* Pinned, warm threads or processes that start together.
 *
 * Even one worker gets a thread of its own. Until a process starts its first thread, glibc's mutex
 * skips the atomic instruction, and the figures would depend on the order of the benchmarks. */
#ifndef BENCH_TEAM_H
#define BENCH_TEAM_H

#include "generator.h"

typedef struct {
    const bench_generator *generator;
    unsigned index;
    unsigned cpu;
    int64_t iterations; /* that Google Benchmark asks for */
    int64_t end_ns;     /* --duration after the common start */
    void *context;
} bench_worker;

/* Returns how many IDs it minted, or the generator's negative code. */
typedef int64_t bench_work(const bench_worker *worker);

typedef struct {
    int64_t ids;
    int64_t elapsed_ns; /* from the common start until the last worker was done */
} bench_outcome;

/* Runs `work` on the first `threads` CPUs, as the timed part of `run`. False after bench_fail. */
bool bench_team_run(bench_run *run, const bench_generator *generator, unsigned threads,
                    bench_work *work, void *context, bench_outcome *outcome);

/* The same, and reports the counter ids_per_second. */
void bench_team_rate(bench_run *run, const bench_generator *generator, unsigned threads,
                     bench_work *work, void *context);

#endif
