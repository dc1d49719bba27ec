/* One benchmark. Each run of it opens a generator of its own, and closes it again. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "calls.h"
#include "settings.h"
#include "shim.h"

typedef struct bench_case bench_case;

struct bench_case {
    const char *family;
    void (*measure)(bench_run *run, const bench_case *self, bench_generator generator);
    const void *details; /* for `measure` */
    const char *options; /* after the user's; or NULL */
    bool wide;           /* so many sequence bits that no call waits for the next tick */
    bool may_wait;       /* otherwise a run in which any call waited fails */
    unsigned threads;
    const bench_call *call;
};

/* Registers a copy of `pattern` as FAMILY/CALL/threads:N, unless the host has too few CPUs. */
void bench_add_case(bench_case pattern, const bench_call *call);

/* Opens a generator by sleet_open or sleet_inspect, with the options of this case and the user. */
sleet *bench_open(sleet *(*open)(const char *options, sleet_error *error), const bench_case *self,
                  sleet_error *error);

typedef struct {
    bench_generator generator;
    unsigned index;
    int64_t end_ns; /* by the stopwatch: --duration after the common start */
    void *context;
} bench_worker;

/* Returns how many IDs it minted, or the generator's negative code. */
typedef int64_t bench_work(const bench_worker *worker);

/* Runs `work` in pinned threads that start together, on the first of the CPUs. Returns their IDs a
 * second, or -1 after bench_fail. */
double bench_run_workers(bench_run *run, bench_generator generator, unsigned threads,
                         bench_work *work, void *context);

#endif
