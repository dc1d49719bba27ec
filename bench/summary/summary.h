/* sleet-bench --summary: read the host, measure, judge, and print. A figure that could not be
 * measured is NaN. */
#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include <sleet.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/team.h"
#include "harness/shim.h"

/* ---- host.c: what the summary says about the host. All text is printable ASCII. -------------- */

typedef struct {
    char name[72];
    char cpu_model[64];
    char kernel[72];
    char libc[32];         /* empty unless it is glibc */
    char hypervisor[24];   /* or "none", or "unknown" */
    char clock_source[32]; /* the kernel's */
    char governor[32];     /* of the first CPU used; empty if the kernel sets no frequency */
    bool simulated;        /* hwloc was given the topology */
    unsigned sockets, numa_nodes, cores, cpus;
    unsigned isolated, tickless; /* counts of CPUs */
    double busy_share;           /* of all CPUs' time, just before the run */
    int64_t started_ms;

    /* The CPUs of the affinity mask, one of each core first. */
    unsigned used_count;
    struct bench_place {
        unsigned cpu;
        int core, numa_node;
        bool isolated;
    } used[CPUS_MAX];

    /* What a generator with the standard layout and --options does here. */
    char clock[16], clock_reason[160];
    char commit[16];
    int64_t assured_per_second, total_per_second;
} bench_host;

/* Takes a quarter of a second. False if no generator could open with --options. */
bool bench_read_host(bench_host *host, sleet_error *error);

/* ---- The figures and the findings ------------------------------------------------------------ */

enum { BENCH_LANE, BENCH_STREAM, BENCH_INLINE_STREAM, BENCH_CALL_KINDS };
enum { BENCH_GATEWAY_NEXT, BENCH_GATEWAY_NEXT_AT, BENCH_GATEWAY_KINDS };
enum { BENCH_TAIL_SLEET, BENCH_TAIL_TEXTBOOK, BENCH_TAIL_CONTROL, BENCH_TAIL_KINDS };
enum {
    BENCH_RATES_MAX = 15, /* 1 to 8,192 CPUs, and two on different NUMA nodes */
    BENCH_FINDINGS_MAX = 16,
    /* With the line of progress, that makes 40. */
    BENCH_SCREEN_LINES = 39,
    BENCH_SCREEN_COLUMNS = 100
};

typedef struct {
    double sleet, textbook;
} bench_versus;

typedef struct {
    bench_versus warm_ns, cold_p50_ns, cold_p90_ns;
} bench_call_cost;

typedef struct {
    bench_versus p50_ns, p99_ns;
} bench_gateway_cost;

typedef struct {
    unsigned cpus, cores, numa_nodes;
    bench_versus per_second;
    double control_per_second; /* of a loop that reads the cycle counter, and shares nothing */
    int64_t checked, duplicates;
} bench_rate;

typedef struct {
    double p50_ns, p99_ns, p99_9_ns, worst_ns;
} bench_tail;

typedef enum { BENCH_FAILED, BENCH_WARNING, BENCH_NOTE } bench_level;

typedef struct {
    const char *check;
    bench_level level;
    char text[384];
    const char *remedy;
} bench_finding;

typedef struct {
    bench_host host;
    bench_call_cost calls[BENCH_CALL_KINDS];
    unsigned call_processes; /* that the calls' figures are the medians of */
    bench_gateway_cost gateway[BENCH_GATEWAY_KINDS];
    bench_rate rates[BENCH_RATES_MAX]; /* by their count of CPUs */
    size_t rate_count;
    bench_rate across_nodes; /* no CPUs unless the run has two NUMA nodes */
    bench_tail tails[BENCH_TAIL_KINDS];
    char failure[256]; /* of the first run that failed, or empty */
    bool out_of_time;  /* some benchmark did not finish once */
    double seconds;

    /* From bench_judge_summary. */
    bool passed;
    int64_t checked, duplicates;
    bench_finding findings[BENCH_FINDINGS_MAX]; /* the gravest first */
    size_t finding_count;
} bench_summary;

/* Needs summary->host. Shows its progress on standard error, and ends within --limit of
 * `start_ns`. */
void bench_measure_summary(bench_summary *summary, int64_t start_ns);

void bench_judge_summary(bench_summary *summary);

void bench_print_screen(FILE *out, const bench_summary *summary);
void bench_print_json(FILE *out, const bench_summary *summary);

#endif
