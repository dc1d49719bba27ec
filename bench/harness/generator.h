/* A subject, opened for one run. sleet, the baselines and peers are all called through `next`. */
#ifndef BENCH_GENERATOR_H
#define BENCH_GENERATOR_H

#include "baselines.h"
#include "settings.h"
#include "shim.h"

#include <sleet.h>

typedef enum {
    BENCH_WIDE,     /* so many sequence bits that no call waits for the next tick */
    BENCH_STANDARD, /* 4,096 IDs a millisecond */
    BENCH_SLOW      /* the same, with a long tick */
} bench_layout;

typedef struct {
    bench_baseline baseline;
    bench_next *next;
    void *state;
    sleet *library;       /* NULL for other subjects */
    sleet_stream *stream; /* if set, calls go to it and not to `next` */
    sleet *earlier;       /* a generator of the library that --earlier names */
    bool forks;           /* a team's workers are processes; this struct lies in shared memory */
} bench_generator;

typedef struct {
    char text[8192];
} bench_options;

/* `extra` options come last. False after bench_fail. */
bool bench_spell_options(bench_options *options, bench_run *run, const bench_subject *subject,
                         bench_layout layout, const char *extra);

/* These open the library and no more. NULL after bench_fail. */
sleet *bench_open_spelt(bench_run *run, const bench_options *options);
sleet *bench_open_library(bench_run *run, const bench_subject *subject, bench_layout layout,
                          const char *extra);

/* Opens any subject, mints a first ID and labels the run. False after bench_fail. */
bool bench_generator_open(bench_generator *generator, bench_run *run, const bench_subject *subject,
                          bench_layout layout, const char *extra);

void bench_generator_close(bench_generator *generator);

/* Calls that had to wait, so far. Always 0 for a peer or the earlier library. */
uint64_t bench_generator_waits(bench_generator *generator);

/* Fails the run, and returns false, unless `waits` is 0. */
bool bench_check_waits(bench_run *run, uint64_t waits);

/* Makes `calls` calls, and returns the last result or the first error. */
typedef int64_t bench_loop(const bench_generator *generator, int64_t calls);
bench_loop bench_repeat;

enum { BENCH_CALLS_PER_LOOK = 2048 }; /* at the clock, in a loop that runs until some time */

/* Calls until `end_ns`, and returns how many times, or the first error. */
int64_t bench_repeat_until(const bench_generator *generator, int64_t end_ns);

#endif
