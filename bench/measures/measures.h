/* Each file here registers one family of benchmarks. */
#ifndef BENCH_MEASURES_H
#define BENCH_MEASURES_H

enum { BENCH_TAIL_PER_SECOND = 100000 }; /* calls, in the family `tail` */

void bench_add_cost(void);
void bench_add_warm(void);
void bench_add_cold(void);
void bench_add_pairs(void);
void bench_add_rate(void);
void bench_add_checked(void);
void bench_add_crossing(void);
void bench_add_latency(void);
void bench_add_wake(void);
void bench_add_clock(void);
void bench_add_disturbance(void);
void bench_add_open(void);
void bench_add_memory(void);
void bench_add_takeover(void);
void bench_add_idle(void);

#endif
