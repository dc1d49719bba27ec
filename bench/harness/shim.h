/* The little of Google Benchmark that the benchmarks need, in C. */
#ifndef BENCH_SHIM_H
#define BENCH_SHIM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_run bench_run;
typedef void bench_function(bench_run *run, const void *argument);

/* Takes Google Benchmark's flags out of argv. */
void bench_initialize(int *argc, char **argv);

/* It runs once for each repetition, and its counters are the result. `argument` must last until
 * bench_run_all returns. */
void bench_register(const char *name, bench_function *function, const void *argument);

/* Returns how many runs failed, or -1 if the filter matches no benchmark. */
int bench_run_all(void);

void bench_count(bench_run *run, const char *name, double value);

/* Discards the run's figures. The first message is the one reported. */
__attribute__((format(printf, 2, 3))) void bench_fail(bench_run *run, const char *format, ...);

/* Copies as much as fits, with a question mark for each byte that is not printable ASCII, so that
 * it is safe on a terminal and in JSON. */
#define BENCH_COPY(field, text) bench_copy_text(field, sizeof(field), text)
void bench_copy_text(char *to, size_t size, const char *text);

#ifdef __cplusplus
}
#endif

#endif
