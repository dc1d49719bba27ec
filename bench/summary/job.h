/* Some of this program's benchmarks, run again and again in fresh processes. A cold call's time can
 * differ twofold between two processes, and a process can be ended when time is up. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <jansson.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char filter[96];
    int64_t duration_ns;
    const cpu_set_t *cpus; /* of CPUS_MAX bits; NULL for those of this process */
    json_t *runs;          /* of all its processes so far, as Google Benchmark reports them */
    char failure[256];     /* the first, or empty */
} bench_job;

/* Runs it in one more process. False if that had not ended by `deadline_ns`. */
bool bench_job_run(bench_job *job, int64_t deadline_ns);

/* One counter, over the runs that succeeded. The median and the largest are NaN if none did. */
typedef struct {
    unsigned count;
    double median, largest, sum;
} bench_figure;

/* Takes the runs that have `part` in their name. */
bench_figure bench_job_figure(const bench_job *job, const char *part, const char *counter);

void bench_job_free(bench_job *job);

#endif
