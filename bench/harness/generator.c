#include "generator.h"

#include "timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const char *options;
    unsigned time_shift;
    unsigned sequence_bits;
} layouts[] = {
    [BENCH_WIDE] = {"wide", "layout=time:36,sequence:27", 27, 27},
    [BENCH_STANDARD] = {"standard", "machine=auto", 22, 12},
    [BENCH_SLOW] = {"slow", "machine=auto tick=20ms", 22, 12},
};

/* The wide layout's time bits last two years, so every layout counts from this New Year. */
static int64_t epoch_ms(void)
{
    time_t now = time(NULL);
    struct tm today;
    gmtime_r(&now, &today);
    return timegm(&(struct tm){.tm_year = today.tm_year, .tm_mday = 1}) * 1000;
}

/* A registry serves one layout, so options may name it as {layout}. */
static void append_options(FILE *out, const char *options, const char *layout_name)
{
    static const char marker[] = "{layout}";
    for (const char *at; (at = strstr(options, marker)); options = at + strlen(marker))
        fprintf(out, "%.*s%s", (int)(at - options), options, layout_name);
    fprintf(out, "%s ", options);
}

sleet *bench_open_library(bench_run *run, const bench_subject *subject, bench_layout layout,
                          const char *extra)
{
    char options[8192] = "";
    FILE *out = fmemopen(options, sizeof options, "w");
    if (!out) {
        bench_fail(run, "out of memory");
        return NULL;
    }
    const char *name = layouts[layout].name;
    fprintf(out, "%s epoch=%lld registry='%s/%s' ", layouts[layout].options, (long long)epoch_ms(),
            bench_given.scratch, name);
    append_options(out, bench_given.options, name);
    append_options(out, subject->options, name);
    fputs(extra, out);
    if (fclose(out) != 0 || strnlen(options, sizeof options) >= sizeof options - 1) {
        bench_fail(run, "the options are too long");
        return NULL;
    }
    sleet_error error;
    sleet *library = sleet_open(options, &error);
    if (!library)
        bench_fail(run, "%s", error.message);
    return library;
}

static void label(bench_run *run, sleet *library)
{
    sleet_description description;
    sleet_describe(library, &description, sizeof description);
    char text[64];
    snprintf(text, sizeof text, "clock=%s commit=%s", description.clock, description.commit);
    bench_label(run, text);
}

bool bench_generator_open(bench_generator *generator, bench_run *run, const bench_subject *subject,
                          bench_layout layout, const char *extra)
{
    *generator = (bench_generator){.next = subject->next, .state = subject->state};
    bench_baseline_init(&generator->baseline, epoch_ms(), layouts[layout].time_shift,
                        layouts[layout].sequence_bits);
    if (subject->kind & BENCH_LIBRARY) {
        generator->state = generator->library = bench_open_library(run, subject, layout, extra);
        if (!generator->library)
            return false;
        /* No wrapper: only sleet would pay for it. */
        generator->next = (bench_next *)sleet_next;
        label(run, generator->library);
    } else if (subject->kind != BENCH_PEER) {
        generator->state = &generator->baseline;
    }
    /* The first call may have to wait for the last run's mark to pass. */
    int64_t id = generator->next(generator->state);
    if (id >= 0)
        return true;
    bench_fail(run, "the first call gave %lld%s%s", (long long)id, generator->library ? ": " : "",
               generator->library ? sleet_strerror((int)id) : "");
    bench_generator_close(generator);
    return false;
}

void bench_generator_close(bench_generator *generator)
{
    sleet_close(generator->library);
}

uint64_t bench_generator_waits(bench_generator *generator)
{
    if (!generator->library)
        return generator->baseline.waits;
    sleet_statistics statistics;
    sleet_stats(generator->library, &statistics, sizeof statistics);
    return statistics.waits;
}

/* One copy of the loop for all subjects, so that its alignment favours none. */
__attribute__((noinline, aligned(64))) int64_t bench_repeat(const bench_generator *generator,
                                                            int64_t calls)
{
    bench_next *next = generator->next;
    void *state = generator->state;
    int64_t id = 0;
    while (calls-- > 0 && id >= 0)
        id = next(state);
    return id;
}

int64_t bench_repeat_until(const bench_generator *generator, int64_t end_ns)
{
    enum { CALLS_PER_LOOK = 2048 };
    int64_t calls = 0;
    do {
        int64_t id = bench_repeat(generator, CALLS_PER_LOOK);
        if (id < 0)
            return id;
        calls += CALLS_PER_LOOK;
    } while (bench_now_ns() < end_ns);
    return calls;
}
