/* The CPUs that benchmarks may use: those of the process's affinity mask. */
#ifndef BENCH_CPUS_H
#define BENCH_CPUS_H

#include <stdbool.h>

unsigned bench_cpu_count(void);

/* The kernel's number of the index-th. One hardware thread of every core comes before any second
 * one. The first call loads the topology; only the main thread may call it. */
unsigned bench_cpu(unsigned index);

/* The counts of threads that rates are measured on are 1, 2, 4 and so on, then all CPUs. Returns
 * the one after `threads`, or 0 after the last. */
unsigned bench_more_threads(unsigned threads);

/* Pins the calling thread to the CPU with this number. */
bool bench_move_to(unsigned cpu);

#endif
