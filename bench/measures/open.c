/* The time to a first ID: on a new registry, beside a live member, and after a crash. Run alone,
 * with one repetition, each is the process's first and coldest sleet_open. */
#include "measures.h"

#include "harness/process.h"
#include "harness/scratch.h"
#include "harness/timer.h"

#include <stdio.h>

static void time_opening(bench_run *run, const bench_options *options)
{
    bench_start(run);
    int64_t start_ns = bench_now_ns();
    sleet *library = bench_open_spelt(run, options);
    int64_t open_ns = bench_now_ns() - start_ns;
    int64_t id = library ? sleet_next(library) : 0;
    int64_t first_id_ns = bench_now_ns() - start_ns;
    bench_stop(run, (double)open_ns);
    bench_count(run, "open_ms", (double)open_ns / 1e6);
    bench_count(run, "first_id_ms", (double)first_id_ns / 1e6);
    if (id < 0)
        bench_fail(run, "the first call failed: %s", sleet_strerror((int)id));
    sleet_close(library);
}

static void measure_open(bench_run *run, const void *subject)
{
    bench_options options;
    if (bench_spell_options(&options, run, subject, BENCH_STANDARD, ""))
        time_opening(run, &options);
}

/* A fixed machine ID, since `auto` would pass over the one that crashed. Runs take different ones,
 * so that none waits for the last one's mark. */
static void follow_holder(bench_run *run, const bench_subject *subject, bool shared, bool crash)
{
    static unsigned runs;
    char extra[96];
    snprintf(extra, sizeof extra, "datacenter=1 machine=%u share=%s", runs++ % 32,
             shared ? bench_share_directory() : "off");
    bench_options options;
    pid_t holder;
    if (!bench_spell_options(&options, run, subject, BENCH_STANDARD, extra) ||
        !(holder = bench_start_holder(run, &options)))
        return;
    bench_sleep_ns(bench_given.duration_ns);
    if (crash)
        bench_kill(holder);
    time_opening(run, &options);
    if (!crash)
        bench_kill(holder);
}

static void measure_join(bench_run *run, const void *subject)
{
    follow_holder(run, subject, true, false);
}

static void measure_restart(bench_run *run, const void *subject)
{
    follow_holder(run, subject, false, true);
}

static void measure_shared_restart(bench_run *run, const void *subject)
{
    follow_holder(run, subject, true, true);
}

static void add(const char *family, bench_function *measure)
{
    for (size_t i = 0; i < bench_given.subject_count; i++) {
        const bench_subject *subject = &bench_given.subjects[i];
        if (subject->kind != BENCH_SLEET)
            continue;
        char name[96];
        snprintf(name, sizeof name, "%s/%s/threads:1", family, subject->name);
        bench_register(name, BENCH_ONCE, measure, subject);
    }
}

void bench_add_open(void)
{
    add("open", measure_open);
    add("join", measure_join);
    add("restart", measure_restart);
    add("restart_shared", measure_shared_restart);
}
