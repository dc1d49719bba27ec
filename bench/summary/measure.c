/* The summary has three stages: calls, tails and rates. Each runs its jobs once. Then they repeat,
 * and share evenly what is left of --limit. So a slow or a large host gets fewer repetitions. */
#include "summary.h"

#include "harness/cpus.h"
#include "harness/settings.h"
#include "harness/timer.h"
#include "job.h"

#include <unistd.h>

typedef struct {
    const char *title;
    unsigned passes_max; /* through its jobs */
    bench_job jobs[BENCH_RATES_MAX];
    size_t job_count;
    unsigned passes;
    int64_t spent_ns;
} stage;

enum { CALLS, TAILS, RATES, STAGES };
enum { WARM, COLD }; /* the jobs of CALLS */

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
    int64_t now_ns = bench_now_ns();
    for (stage *next; (next = next_stage(stages, deadline_ns - now_ns)); next->passes++) {
        if (terminal)
            fprintf(stderr, "\r\033[K%s; at most %.0f s to go", next->title,
                    (double)(deadline_ns - now_ns) / 1e9);
        else
            fputc('.', stderr);
        for (size_t i = 0; i < next->job_count; i++)
            if (!bench_job_run(&next->jobs[i], deadline_ns) && next->passes == 0)
                all_ran = false;
        int64_t begun_ns = now_ns;
        now_ns = bench_now_ns();
        next->spent_ns += now_ns - begun_ns;
    }
    fputs(terminal ? "\r\033[K" : "\n", stderr);
    return all_ran;
}

typedef struct {
    const char *pair, *ours, *textbook;
} call_names;

static bench_versus versus(const bench_job *job, const call_names *names, const char *counter)
{
    char ours[48], textbook[48];
    snprintf(ours, sizeof ours, "%s.%s", names->ours, counter);
    snprintf(textbook, sizeof textbook, "%s.%s", names->textbook, counter);
    return (bench_versus){bench_job_figure(job, names->pair, ours).median,
                          bench_job_figure(job, names->pair, textbook).median};
}

static void fill_calls(bench_summary *summary, const bench_job *warm, const bench_job *cold)
{
    static const call_names names[] = {
        [BENCH_LANE] = {"/pair:next/", "sleet", "cas"},
        [BENCH_STREAM] = {"/pair:stream/", "sleet_stream", "cas"},
        [BENCH_INLINE_STREAM] = {"/pair:inline/", "sleet_inline", "cas_inline"},
    };
    for (size_t i = 0; i < BENCH_CALL_KINDS; i++)
        summary->calls[i] =
            (bench_call_cost){versus(warm, &names[i], "ns_per_id"), versus(cold, &names[i], "p50"),
                              versus(cold, &names[i], "p90")};
    summary->call_processes = bench_job_figure(cold, names[BENCH_LANE].pair, "rounds").count;
}

static void fill_tails(bench_summary *summary, const bench_job *job)
{
    static const char *const names[] = {[BENCH_TAIL_SLEET] = "/sleet/",
                                        [BENCH_TAIL_TEXTBOOK] = "/cas/",
                                        [BENCH_TAIL_CONTROL] = "/empty/"};
    for (size_t i = 0; i < BENCH_TAIL_KINDS; i++)
        summary->tails[i] = (bench_tail){bench_job_figure(job, names[i], "p50").median,
                                         bench_job_figure(job, names[i], "p99").median,
                                         bench_job_figure(job, names[i], "p99.9").median,
                                         bench_job_figure(job, names[i], "p100").largest};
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
    CPU_ZERO(cpus);
    CPU_SET(near->cpu, cpus);
    CPU_SET(far->cpu, cpus);
    return row_for((struct bench_place[]){*near, *far}, 2);
}

static bench_job job_for(const bench_rate *row, const cpu_set_t *cpus)
{
    bench_job job = {.duration_ns = bench_given.duration_ns / 5, .cpus = cpus};
    snprintf(job.filter, sizeof job.filter, "^(checked/sleet|rate/cas|rate/counter)/threads:%u/",
             row->cpus);
    return job;
}

static void fill_row(bench_rate *row, const bench_job *job)
{
    row->per_second = (bench_versus){bench_job_figure(job, "/sleet/", "ids_per_second").median,
                                     bench_job_figure(job, "/cas/", "ids_per_second").median};
    row->control_per_second = bench_job_figure(job, "/counter/", "ids_per_second").median;
    row->checked = (int64_t)bench_job_figure(job, "/sleet/", "checked").sum;
    row->duplicates = (int64_t)bench_job_figure(job, "/sleet/", "duplicates").sum;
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
                   {[WARM] = {"^pair_warm/.*:(next|stream|inline)/", .duration_ns = run_ns / 10},
                    [COLD] = {"^pair_cold_1024/.*:(next|stream|inline)/", .duration_ns = run_ns}},
                   .job_count = 2},
        [TAILS] = {"Timing calls on a schedule",
                   9,
                   {{"^tail/", .duration_ns = run_ns}},
                   .job_count = 1},
        [RATES] = {"Minting flat out", .passes_max = 9},
    };
    cpu_set_t apart;
    plan_rates(summary, &stages[RATES], &apart);
    summary->out_of_time = !run_stages(stages, start_ns + bench_given.limit_ns);

    fill_calls(summary, &stages[CALLS].jobs[WARM], &stages[CALLS].jobs[COLD]);
    fill_tails(summary, stages[TAILS].jobs);
    for (size_t i = 0; i < stages[RATES].job_count; i++)
        fill_row(i < summary->rate_count ? &summary->rates[i] : &summary->across_nodes,
                 &stages[RATES].jobs[i]);
    for (stage *each = stages; each < stages + STAGES; each++) {
        for (bench_job *job = each->jobs; job < each->jobs + each->job_count; job++) {
            if (!*summary->failure)
                BENCH_COPY(summary->failure, job->failure);
            bench_job_free(job);
        }
    }
    summary->seconds = (double)(bench_now_ns() - start_ns) / 1e9;
}
