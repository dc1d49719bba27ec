/* The figures and the verdict of a finished run, which the table and the JSON both show. */
#ifndef STRESS_OUTCOME_H
#define STRESS_OUTCOME_H

#include "run/run.h"

enum { FAILURES_MAX = (FAULT_KINDS + 1) * (EXAMPLES_MAX + 1) + 10, FAILURE_SIZE = 320 };
enum { PERCENTILES = 6, CHAOS_FIGURES = 11, SHARE_FIGURES = 6 };

typedef struct {
    const char *key; /* in JSON */
    const char *words;
    int64_t value;
} figure;

typedef struct {
    const stress_run *run;
    int64_t duration_ns;
    int64_t rate;
    int64_t min_thread_rate;
    int64_t max_thread_p99_ns;
    int64_t control_p99_ns; /* the highest of any thread */
    int64_t errors;
    int64_t refusals;
    int64_t missed_calls;
    int64_t migrations;
    int64_t held_ns;
    int64_t timer_cost_ns;
    histogram latency;
    figure faults[FAULT_KINDS];
    figure chaos[CHAOS_FIGURES];
    figure share[SHARE_FIGURES];
    int failure_count; /* 0: the run passed */
    char failures[FAILURES_MAX][FAILURE_SIZE];
} stress_outcome;

/* The value is in millionths. */
extern const figure outcome_percentiles[PERCENTILES];

/* Fills an outcome that is all zeros. */
void outcome_of(const stress_run *run, stress_outcome *outcome);

/* IDs a second, over the time in which the judge did not hold the thread up. */
int64_t outcome_thread_rate(const stress_outcome *outcome, size_t thread);

void outcome_print_table(const stress_outcome *outcome);
void outcome_print_json(const stress_outcome *outcome);

#endif
