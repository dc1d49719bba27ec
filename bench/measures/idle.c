/* What members that mint nothing cost their host. Each is a process that opened for itself. */
#include "measures.h"

#include "harness/process.h"
#include "harness/timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t at_ns;
    int64_t cpu_ns;
    int64_t writes; /* system calls; an idle member writes nothing but the mark */
} usage;

static int64_t count_writes(pid_t member)
{
    char line[64];
    snprintf(line, sizeof line, "/proc/%d/io", member);
    FILE *file = fopen(line, "re");
    int64_t writes = -1;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "syscw:", strlen("syscw:")) == 0)
            writes = strtoll(line + strlen("syscw:"), NULL, 10);
    if (file)
        fclose(file);
    return writes;
}

static bool add_up(const pid_t *members, unsigned count, usage *sum)
{
    *sum = (usage){.at_ns = bench_now_ns()};
    for (unsigned i = 0; i < count; i++) {
        clockid_t clock;
        int64_t writes = count_writes(members[i]);
        if (writes < 0 || clock_getcpuclockid(members[i], &clock) != 0)
            return false;
        sum->cpu_ns += bench_clock_ns(clock);
        sum->writes += writes;
    }
    return true;
}

static void watch(bench_run *run, const pid_t *members, unsigned count)
{
    usage before, after;
    bool readable = add_up(members, count, &before);
    bench_start(run);
    bench_sleep_ns(bench_given.duration_ns);
    readable &= add_up(members, count, &after);
    double elapsed_ns = (double)(after.at_ns - before.at_ns);
    bench_stop(run, elapsed_ns);
    if (!readable)
        bench_fail(run, "cannot read a member's CPU time, or its /proc/PID/io");
    bench_count(run, "cpu_share", (double)(after.cpu_ns - before.cpu_ns) / elapsed_ns);
    bench_count(run, "writes", (double)(after.writes - before.writes));
}

static void measure(bench_run *run, const void *argument)
{
    unsigned count = *(const unsigned *)argument, started = 0;
    bench_options options;
    if (!bench_spell_options(&options, run, bench_subject_named("sleet_shared"), BENCH_STANDARD,
                             ""))
        return;
    pid_t *members = calloc(count, sizeof *members);
    if (!members) {
        bench_fail(run, "out of memory");
        return;
    }
    while (started < count && (members[started] = bench_start_holder(run, &options)))
        started++;
    if (started == count)
        watch(run, members, count);
    while (started > 0)
        bench_kill(members[--started]);
    free(members);
}

void bench_add_idle(void)
{
    static const unsigned counts[] = {1, 10, 1000};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        char name[64];
        snprintf(name, sizeof name, "idle/sleet_shared/threads:%u", counts[i]);
        bench_register(name, BENCH_ONCE, measure, &counts[i]);
    }
}
