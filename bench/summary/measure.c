/* The summary has three stages: calls, tails and rates. Each runs its jobs once. Then they repeat,
 * and share evenly what is left of --limit. So a slow or a large host gets fewer repetitions. */
#include <err.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/stopwatch.h"
#include "harness/case.h"
#include "summary.h"

/* ---- Jobs ------------------------------------------------------------------------------------ */

/* Some of this program's benchmarks, run again and again in fresh processes. A cold call's time can
 * differ twofold between two processes, and a process can be ended when time is up. */

typedef struct {
    char filter[96];
    int64_t duration_ns;
    const cpu_set_t *cpus; /* of CPUS_MAX bits; NULL for those of this process */
    json_t *runs;          /* of all its processes so far, as Google Benchmark reports them */
    char failure[256];     /* the first, or empty */
} bench_job;

/* One counter, over the runs that succeeded. The median and the largest are NaN if none did. */
typedef struct {
    unsigned count;
    double median, largest, sum;
} bench_figure;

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

/* Runs it in one more process. False if that had not ended by `deadline_ns`. */
static bool run_job(bench_job *job, int64_t deadline_ns)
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

/* Takes the runs that have `part` in their name. */
static bench_figure figure_of(const bench_job *job, const char *part, const char *counter)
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

/* ---- Stages ---------------------------------------------------------------------------------- */

typedef struct {
    const char *title;
    unsigned passes_max; /* through its jobs */
    bench_job jobs[BENCH_RATES_MAX];
    size_t job_count;
    unsigned passes;
    int64_t spent_ns;
} stage;

enum { CALLS, TAILS, RATES, STAGES };
enum { WARM, COLD, GATEWAY }; /* the jobs of CALLS */

/* Of those that have time for one more pass, the one that has had the least. */
static stage *next_stage(stage *stages, int64_t left_ns)
{
    stage *next = NULL;
    for (stage *each = stages; each < stages + STAGES; each++) {
        if (each->passes == 0)
            return each;
        if (each->passes < each->passes_max && each->passes < bench_given.processes &&
            each->spent_ns / each->passes < left_ns && (!next || each->spent_ns < next->spent_ns))
            next = each;
    }
    return next;
}

/* Returns whether every job ran once. Progress is one line, which a terminal gets rewritten. */
static bool run_stages(stage *stages, int64_t deadline_ns)
{
    bool terminal = isatty(STDERR_FILENO), all_ran = true;
    fputs(terminal ? "" : "Measuring ", stderr);
    int64_t now_ns = stopwatch_ns();
    for (stage *next; (next = next_stage(stages, deadline_ns - now_ns)); next->passes++) {
        if (terminal)
            fprintf(stderr, "\r\033[K%s; at most %.0f s to go", next->title,
                    (double)(deadline_ns - now_ns) / 1e9);
        else
            fputc('.', stderr);
        for (size_t i = 0; i < next->job_count; i++)
            if (!run_job(&next->jobs[i], deadline_ns) && next->passes == 0)
                all_ran = false;
        int64_t begun_ns = now_ns;
        now_ns = stopwatch_ns();
        next->spent_ns += now_ns - begun_ns;
    }
    fputs(terminal ? "\r\033[K" : "\n", stderr);
    return all_ran;
}

static bench_versus versus(const bench_job *job, const char *call, int percent)
{
    char ours[32], textbook[32];
    snprintf(ours, sizeof ours, "sleet.p%d", percent);
    snprintf(textbook, sizeof textbook, "textbook.p%d", percent);
    return (bench_versus){figure_of(job, call, ours).median, figure_of(job, call, textbook).median};
}

static void fill_calls(bench_summary *summary, const bench_job *jobs)
{
    static const char *const calls[] = {[BENCH_LANE] = "/next/",
                                        [BENCH_STREAM] = "/stream_library/",
                                        [BENCH_INLINE_STREAM] = "/stream/"};
    for (size_t i = 0; i < BENCH_CALL_KINDS; i++)
        summary->calls[i] =
            (bench_call_cost){versus(&jobs[WARM], calls[i], 50), versus(&jobs[COLD], calls[i], 50),
                              versus(&jobs[COLD], calls[i], 90)};
    for (size_t i = 0; i < BENCH_GATEWAY_KINDS; i++) {
        const char *call = i == BENCH_GATEWAY_NEXT ? "/next/" : "/next_at/";
        summary->gateway[i] = (bench_gateway_cost){versus(&jobs[GATEWAY], call, 50),
                                                   versus(&jobs[GATEWAY], call, 99)};
    }
    summary->call_processes = figure_of(&jobs[COLD], "/next/", "samples").count;
}

static bench_figure tail_figure(const bench_job *job, size_t kind, const char *percent)
{
    static const char *const players[] = {[BENCH_TAIL_SLEET] = "sleet",
                                          [BENCH_TAIL_TEXTBOOK] = "textbook",
                                          [BENCH_TAIL_CONTROL] = "control"};
    char counter[32];
    snprintf(counter, sizeof counter, "%s.p%s", players[kind], percent);
    return figure_of(job, "tail/", counter);
}

static void fill_tails(bench_summary *summary, const bench_job *job)
{
    for (size_t i = 0; i < BENCH_TAIL_KINDS; i++)
        summary->tails[i] =
            (bench_tail){tail_figure(job, i, "50").median, tail_figure(job, i, "99").median,
                         tail_figure(job, i, "99.9").median, tail_figure(job, i, "100").largest};
}

static bench_rate row_for(const struct bench_place *places, unsigned cpus)
{
    bench_rate row = {.cpus = cpus};
    for (unsigned i = 0; i < cpus; i++) {
        bool new_core = true, new_node = true;
        for (unsigned before = 0; before < i; before++) {
            new_core &= places[before].core != places[i].core;
            new_node &= places[before].numa_node != places[i].numa_node;
        }
        row.cores += new_core;
        row.numa_nodes += new_node;
    }
    return row;
}

/* The first CPU, and the last that is on another NUMA node: that is likely the farthest. Returns
 * no CPUs if there is none, or if the usual two are on different nodes already. */
static bench_rate row_across_nodes(const bench_host *host, cpu_set_t *cpus)
{
    const struct bench_place *near = host->used, *far = near + host->used_count - 1;
    while (far > near && far->numa_node == near->numa_node)
        far--;
    if (far == near || near[1].numa_node != near->numa_node)
        return (bench_rate){0};
    CPU_SET_S(near->cpu, CPUS_MAX / 8, cpus);
    CPU_SET_S(far->cpu, CPUS_MAX / 8, cpus);
    return row_for((struct bench_place[]){*near, *far}, 2);
}

static bench_job job_for(const bench_rate *row, const cpu_set_t *cpus)
{
    bench_job job = {.duration_ns = bench_given.duration_ns / 5, .cpus = cpus};
    snprintf(job.filter, sizeof job.filter, "^rate/.*/threads:%u/", row->cpus);
    return job;
}

static void fill_row(bench_rate *row, const bench_job *job)
{
    row->per_second = (bench_versus){figure_of(job, "/next/", "ids_per_second").median,
                                     figure_of(job, "/textbook/", "ids_per_second").median};
    row->control_per_second = figure_of(job, "/counter/", "ids_per_second").median;
    row->checked = (int64_t)figure_of(job, "/next/", "checked").sum;
    row->duplicates = (int64_t)figure_of(job, "/next/", "duplicates").sum;
}

static void plan_rates(bench_summary *summary, stage *rates, cpu_set_t *apart)
{
    for (unsigned cpus = 1; cpus; cpus = bench_more_threads(cpus)) {
        bench_rate *row = &summary->rates[summary->rate_count++];
        *row = row_for(summary->host.used, cpus);
        rates->jobs[rates->job_count++] = job_for(row, NULL);
    }
    summary->across_nodes = row_across_nodes(&summary->host, apart);
    if (summary->across_nodes.cpus)
        rates->jobs[rates->job_count++] = job_for(&summary->across_nodes, apart);
}

void bench_measure_summary(bench_summary *summary, int64_t start_ns)
{
    int64_t run_ns = bench_given.duration_ns;
    stage stages[] = {
        [CALLS] = {"Timing single calls",
                   BENCH_PROCESSES_MAX,
                   {[WARM] = {"^warm/(next|stream.*)/", .duration_ns = run_ns / 10},
                    [COLD] = {"^cold/(next|stream.*)/", .duration_ns = run_ns},
                    [GATEWAY] = {"^gateway/next(_at)?/", .duration_ns = run_ns}},
                   .job_count = 3},
        [TAILS] = {"Timing calls on a schedule",
                   9,
                   {{"^tail/", .duration_ns = run_ns}},
                   .job_count = 1},
        [RATES] = {"Minting flat out", .passes_max = 9},
    };
    cpu_set_t apart[CPUS_MAX / CPU_SETSIZE] = {0};
    plan_rates(summary, &stages[RATES], apart);
    summary->out_of_time = !run_stages(stages, start_ns + bench_given.limit_ns);

    fill_calls(summary, stages[CALLS].jobs);
    fill_tails(summary, stages[TAILS].jobs);
    for (size_t i = 0; i < stages[RATES].job_count; i++)
        fill_row(i < summary->rate_count ? &summary->rates[i] : &summary->across_nodes,
                 &stages[RATES].jobs[i]);
    for (stage *each = stages; each < stages + STAGES; each++) {
        for (bench_job *job = each->jobs; job < each->jobs + each->job_count; job++) {
            if (!*summary->failure)
                BENCH_COPY(summary->failure, job->failure);
            json_decref(job->runs);
        }
    }
    summary->seconds = (double)(stopwatch_ns() - start_ns) / 1e9;
}
