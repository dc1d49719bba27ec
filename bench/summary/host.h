/* What the summary says about the host. All text is printable ASCII. */
#ifndef BENCH_HOST_H
#define BENCH_HOST_H

#include "common/cpus.h"
#include "harness/text.h"

#include <sleet.h>

#include <sched.h>
#include <stdbool.h>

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

#endif
