/* The little of Google Benchmark that the benchmarks need, in C. */
#ifndef BENCH_SHIM_H
#define BENCH_SHIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_run bench_run;
typedef void bench_function(bench_run *run, const void *argument);

typedef enum {
    BENCH_ITERATED, /* Google Benchmark picks the number of iterations */
    BENCH_ONCE      /* one iteration, of the benchmark's own length; the counters are the result */
} bench_pace;

/* Takes Google Benchmark's flags out of argv. With --help it prints them and exits. */
void bench_initialize(int *argc, char **argv);

/* `argument` must last until bench_run_all returns. */
void bench_register(const char *name, bench_pace pace, bench_function *function,
                    const void *argument);

/* Returns how many runs failed, or -1 if the filter matches no benchmark. */
int bench_run_all(void);

/* Returns the number of iterations to make. */
int64_t bench_start(bench_run *run);

/* `elapsed_ns` is what all the iterations took, by the benchmark's own measure. */
void bench_stop(bench_run *run, double elapsed_ns);

void bench_count(bench_run *run, const char *name, double value);
void bench_label(bench_run *run, const char *label);

/* Discards the run's figures. The first message is the one reported. `run` may be NULL. */
__attribute__((format(printf, 2, 3))) void bench_fail(bench_run *run, const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
