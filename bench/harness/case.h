/* One benchmark. Each run of it opens a generator of its own, and closes it again. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "calls.h"
#include "common/arguments.h"
#include "common/scratch.h"
#include "common/team.h"
#include "shim.h"

/* ---- What the command line says -------------------------------------------------------------- */

enum { BENCH_PROCESSES_MAX = 15 };

typedef struct {
    int64_t duration_ns;
    int64_t limit_ns;  /* of the summary */
    int64_t processes; /* the most that a figure of the summary is taken from */
    char options[CLI_OPTIONS_SIZE];
    char scratch[PATH_MAX];
    int cpus[CPUS_MAX]; /* one of each core first */
    int64_t cpu_count;
} bench_settings;

/* Filled once, before any benchmark is registered. */
extern bench_settings bench_given;

/* The next of 1, 2, 4 and so on up to all CPUs, and then 0. */
unsigned bench_more_threads(unsigned threads);

/* ---- Cases ----------------------------------------------------------------------------------- */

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
