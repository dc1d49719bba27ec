#include "generator.h"

#include "scratch.h"
#include "timer.h"

#include <inttypes.h>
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

/* A registry serves one layout, and the wide one has one machine ID, which subjects that are open
 * together cannot all hold. So options may name {layout} and {subject}. */
static void append_options(FILE *out, const char *options, const char *layout, const char *subject)
{
    while (*options) {
        bool names_layout = strncmp(options, "{layout}", strlen("{layout}")) == 0;
        if (names_layout || strncmp(options, "{subject}", strlen("{subject}")) == 0) {
            fputs(names_layout ? layout : subject, out);
            options = strchr(options, '}') + 1;
        } else {
            fputc(*options++, out);
        }
    }
    fputc(' ', out);
}

bool bench_spell_options(bench_options *options, bench_run *run, const bench_subject *subject,
                         bench_layout layout, const char *extra)
{
    FILE *out = fmemopen(options->text, sizeof options->text, "w");
    if (!out) {
        bench_fail(run, "out of memory");
        return false;
    }
    const char *name = layouts[layout].name;
    fprintf(out, "%s epoch=%lld registry='%s/%s-%s' ", layouts[layout].options,
            (long long)epoch_ms(), bench_given.scratch, name, subject->name);
    if (subject->kind == BENCH_MEMBER)
        fprintf(out, "share=%s ", bench_share_directory());
    append_options(out, bench_given.options, name, subject->name);
    append_options(out, subject->options, name, subject->name);
    fputs(extra, out);
    if (fclose(out) == 0 && strnlen(options->text, sizeof *options) < sizeof *options - 1)
        return true;
    bench_fail(run, "the options are too long");
    return false;
}

sleet *bench_open_spelt(bench_run *run, const bench_options *options)
{
    sleet_error error;
    sleet *library = sleet_open(options->text, &error);
    if (!library)
        bench_fail(run, "%s", error.message);
    return library;
}

sleet *bench_open_library(bench_run *run, const bench_subject *subject, bench_layout layout,
                          const char *extra)
{
    bench_options options;
    if (!bench_spell_options(&options, run, subject, layout, extra))
        return NULL;
    return bench_open_spelt(run, &options);
}

static void label(bench_run *run, sleet *library)
{
    sleet_description description;
    sleet_describe(library, &description, sizeof description);
    char text[64];
    snprintf(text, sizeof text, "clock=%s commit=%s", description.clock, description.commit);
    bench_label(run, text);
}

static sleet *open_earlier(bench_run *run, const bench_subject *subject, bench_layout layout)
{
    bench_options options;
    if (!bench_spell_options(&options, run, subject, layout, ""))
        return NULL;
    sleet_error error;
    sleet *library = bench_given.earlier.open(options.text, &error);
    if (!library)
        bench_fail(run, "the earlier library: %s", error.message);
    return library;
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
    } else if (subject->kind == BENCH_EARLIER) {
        generator->state = generator->earlier = open_earlier(run, subject, layout);
        if (!generator->earlier)
            return false;
        generator->next = bench_given.earlier.next;
    } else if (subject->kind != BENCH_PEER) {
        generator->state = &generator->baseline;
    }
    /* The first call may have to wait for the last run's mark to pass. */
    int64_t id = generator->next(generator->state);
    if (id >= 0 && subject->on_stream) {
        generator->stream = sleet_stream_for(generator->library, 0);
        id = sleet_stream_next(generator->library, generator->stream);
    }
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
    if (generator->earlier)
        bench_given.earlier.close(generator->earlier);
}

uint64_t bench_generator_waits(bench_generator *generator)
{
    if (!generator->library)
        return generator->baseline.waits;
    sleet_statistics statistics;
    sleet_stats(generator->library, &statistics, sizeof statistics);
    return statistics.waits;
}

bool bench_check_waits(bench_run *run, uint64_t waits)
{
    if (waits)
        bench_fail(run, "%" PRIu64 " calls waited, for the layout's cap or at the fence", waits);
    return !waits;
}

static __attribute__((noinline, aligned(64))) int64_t
repeat_on_stream(sleet *library, sleet_stream *stream, int64_t calls)
{
    int64_t (*next)(sleet *, sleet_stream *) = sleet_stream_next;
    __asm__("" : "+r"(next)); /* through a pointer, like every other subject */
    int64_t id = 0;
    while (calls-- > 0 && id >= 0)
        id = next(library, stream);
    return id;
}

/* One copy of the loop for all subjects, so that its alignment favours none. */
__attribute__((noinline, aligned(64))) int64_t bench_repeat(const bench_generator *generator,
                                                            int64_t calls)
{
    if (generator->stream)
        return repeat_on_stream(generator->library, generator->stream, calls);
    bench_next *next = generator->next;
    void *state = generator->state;
    int64_t id = 0;
    while (calls-- > 0 && id >= 0)
        id = next(state);
    return id;
}

int64_t bench_repeat_until(const bench_generator *generator, int64_t end_ns)
{
    int64_t calls = 0;
    do {
        int64_t id = bench_repeat(generator, BENCH_CALLS_PER_LOOK);
        if (id < 0)
            return id;
        calls += BENCH_CALLS_PER_LOOK;
    } while (bench_now_ns() < end_ns);
    return calls;
}
