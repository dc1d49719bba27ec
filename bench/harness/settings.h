/* What the command line says. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include "common/arguments.h"
#include "common/cpus.h"
#include "common/scratch.h"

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

#endif
