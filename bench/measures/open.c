/* What sleet_open takes. Run alone, with one repetition, it is the process's first and coldest. */
#include "measures.h"

#include "harness/generator.h"
#include "harness/timer.h"

#include <stdio.h>

static void measure(bench_run *run, const void *subject)
{
    bench_start(run);
    int64_t start_ns = bench_now_ns();
    sleet *library = bench_open_library(run, subject, BENCH_STANDARD, "");
    int64_t open_ns = bench_now_ns() - start_ns;
    bench_stop(run, (double)open_ns);
    if (!library)
        return;
    int64_t id = sleet_next(library);
    bench_count(run, "open_ms", (double)open_ns / 1e6);
    bench_count(run, "first_id_ms", (double)(bench_now_ns() - start_ns) / 1e6);
    if (id < 0)
        bench_fail(run, "the first call failed: %s", sleet_strerror((int)id));
    sleet_close(library);
}

void bench_add_open(void)
{
    for (size_t i = 0; i < bench_given.subject_count; i++) {
        const bench_subject *subject = &bench_given.subjects[i];
        if (subject->kind != BENCH_SLEET)
            continue;
        char name[96];
        snprintf(name, sizeof name, "open/%s/threads:1", subject->name);
        bench_register(name, BENCH_ONCE, measure, subject);
    }
}
