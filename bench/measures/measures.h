/* Each of these registers the benchmarks of one file. */
#ifndef BENCH_MEASURES_H
#define BENCH_MEASURES_H

#include "harness/case.h"

enum { BENCH_GATEWAY_PER_SECOND = 20000, BENCH_TAIL_PER_SECOND = 100000 };

void bench_add_latency(void);
void bench_add_rate(void);
void bench_add_locked(void);

/* For the tests. */
extern const bench_rules bench_cold_rules, bench_gateway_rules, bench_tail_rules;

#endif
