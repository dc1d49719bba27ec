#include "case.h"

#include "cpus.h"
#include "process.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct entry {
    bench_case details;
    const bench_subject *subject;
    struct entry *next;
} entry;

static entry *entries;

static void run_case(bench_run *run, const void *argument)
{
    const entry *self = argument;
    const bench_case *details = &self->details;
    char extra[32] = "";
    if (details->pin_keeper)
        snprintf(extra, sizeof extra, "keeper=%u", bench_cpu(details->threads));

    bench_generator *generator = bench_map_shared(sizeof *generator);
    if (bench_generator_open(generator, run, self->subject, details->layout, extra)) {
        generator->forks = details->processes;
        uint64_t waits_before = bench_generator_waits(generator);
        details->measure(run, details, generator);
        if (!details->may_wait)
            bench_check_waits(run, bench_generator_waits(generator) - waits_before);
        bench_generator_close(generator);
    }
    munmap(generator, sizeof *generator);
}

void bench_add_case(const bench_case *pattern, const bench_subject *subject)
{
    if (pattern->threads + pattern->pin_keeper > bench_cpu_count())
        return;
    entry *added = malloc(sizeof *added);
    if (!added)
        err(1, "cannot register %s", pattern->name);
    *added = (entry){*pattern, subject, entries};
    entries = added;
    char name[128];
    snprintf(name, sizeof name, "%s/%s/threads:%u", pattern->name, subject->name, pattern->threads);
    bench_register(name, pattern->iterated ? BENCH_ITERATED : BENCH_ONCE, run_case, added);
}

void bench_add_cases(const bench_case *pattern)
{
    for (size_t i = 0; i < bench_given.subject_count; i++)
        if (bench_given.subjects[i].kind & pattern->kinds)
            bench_add_case(pattern, &bench_given.subjects[i]);
}

void bench_free_cases(void)
{
    while (entries) {
        entry *next = entries->next;
        free(entries);
        entries = next;
    }
}
