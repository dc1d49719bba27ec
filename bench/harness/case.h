/* One benchmark for each subject. A run opens its own generator and closes it again, so that no
 * keeper thread runs beside another subject's figures. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "generator.h"

typedef struct bench_case bench_case;

struct bench_case {
    const char *name;
    void (*measure)(bench_run *run, const bench_case *self, const bench_generator *generator);
    const void *details; /* for `measure` */
    unsigned kinds;      /* of the subjects that take part */
    bench_layout layout;
    unsigned threads; /* left out where the host has fewer CPUs */
    bool iterated;    /* by Google Benchmark, not for --duration */
    bool may_wait;    /* otherwise a run in which any call waited fails */
    bool processes;   /* the workers are forked, and the baselines' words lie in shared memory */
    bool pin_keeper;  /* on a CPU that no worker uses; likewise left out */
};

/* Registers NAME/SUBJECT/threads:N for each subject. Copies `pattern`, but not its details. */
void bench_add_cases(const bench_case *pattern);

/* The same for one subject, whatever its kind. */
void bench_add_case(const bench_case *pattern, const bench_subject *subject);

void bench_free_cases(void);

#endif
