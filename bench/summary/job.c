#include "summary.h"

#include "common/stopwatch.h"
#include "harness/case.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* The timer outlasts exec, and its signal ends the process. */
static bool end_after(int64_t ns)
{
    sigset_t none;
    sigemptyset(&none);
    int64_t us = ns / 1000 + 1;
    struct itimerval timer = {.it_value = {us / 1000000, us % 1000000}};
    return signal(SIGALRM, SIG_DFL) != SIG_ERR && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
           setitimer(ITIMER_REAL, &timer, NULL) == 0;
}

static _Noreturn void become(const bench_job *job, int64_t left_ns, int out)
{
    char filter[128], duration[48], scratch[sizeof bench_given.scratch + 16];
    char options[sizeof bench_given.options + 16];
    snprintf(filter, sizeof filter, "--benchmark_filter=%s", job->filter);
    snprintf(duration, sizeof duration, "--duration=%f",
             (double)(job->duration_ns > MILLISECOND ? job->duration_ns : MILLISECOND) / 1e9);
    /* Inside ours, so that we remove what a killed process leaves. */
    snprintf(scratch, sizeof scratch, "--scratch=%s", bench_given.scratch);
    snprintf(options, sizeof options, "--options=%s", bench_given.options);
    if (dup2(out, STDOUT_FILENO) >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        end_after(left_ns) && (!job->cpus || sched_setaffinity(0, CPUS_MAX / 8, job->cpus) == 0))
        execl("/proc/self/exe", "sleet-bench", "--benchmark_format=json", filter, duration, scratch,
              options, (char *)NULL);
    warn("cannot start a benchmark");
    _exit(1);
}

static void note_failure(bench_job *job, const char *message)
{
    if (message && !*job->failure)
        BENCH_COPY(job->failure, message);
}

static void keep_runs(bench_job *job, const json_t *report, int status)
{
    json_t *runs = json_object_get(report, "benchmarks");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        const char *message = json_string_value(json_object_get(run, "error_message"));
        note_failure(job, message);
        if (!message && json_array_append(job->runs, run) != 0)
            errx(1, "out of memory");
    }
    if (WIFSIGNALED(status))
        note_failure(job, strsignal(WTERMSIG(status)));
    else if (!runs || status != 0)
        note_failure(job, "its process gave no results");
}

bool bench_job_run(bench_job *job, int64_t deadline_ns)
{
    int64_t left_ns = deadline_ns - stopwatch_ns();
    if (left_ns <= 0)
        return false;
    if (!job->runs)
        job->runs = json_array();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(1, "cannot make a pipe");
    pid_t child = fork();
    if (child < 0)
        err(1, "cannot start a process");
    if (child == 0)
        become(job, left_ns, ends[1]);
    close(ends[1]);
    FILE *in = fdopen(ends[0], "r");
    if (!in)
        err(1, "cannot read a pipe");
    json_t *report = json_loadf(in, 0, NULL);
    fclose(in);
    int status = 0;
    waitpid(child, &status, 0);
    bool in_time = !WIFSIGNALED(status) || WTERMSIG(status) != SIGALRM;
    if (in_time)
        keep_runs(job, report, status);
    json_decref(report);
    return in_time;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

bench_figure bench_job_figure(const bench_job *job, const char *part, const char *counter)
{
    double values[BENCH_PROCESSES_MAX];
    bench_figure figure = {.median = NAN, .largest = NAN};
    for (size_t i = 0; i < json_array_size(job->runs) && figure.count < BENCH_PROCESSES_MAX; i++) {
        const json_t *run = json_array_get(job->runs, i);
        const json_t *value = json_object_get(run, counter);
        if (!value || !strstr(json_string_value(json_object_get(run, "name")), part))
            continue;
        figure.sum += json_number_value(value);
        values[figure.count++] = json_number_value(value);
    }
    if (figure.count) {
        qsort(values, figure.count, sizeof *values, compare);
        figure.median = values[(figure.count - 1) / 2];
        figure.largest = values[figure.count - 1];
    }
    return figure;
}
