/* The statistics in Prometheus text format. */
#include <sleet.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/timex.h>

#include "base/common.h"

/* Counts on past the buffer's end, as snprintf does. */
typedef struct {
    char *text;
    size_t size;
    size_t length;
} page;

typedef struct {
    sleet_description description;
    sleet_statistics statistics;
    const sleet_layout_info *layout;
    int64_t clock_max_error_us;
    size_t twins; /* earlier ones on the page that have the same datacenter and machine */
} subject;

typedef struct {
    const char *name;
    const char *type;
    int64_t value; /* INT64_MAX for no limit, and INT64_MIN to leave the series out */
    int decimals;  /* how many of its digits stand behind the point */
    bool needs_share;
    const char *help;
} metric;

__attribute__((format(printf, 2, 3))) static void append(page *out, const char *format, ...)
{
    size_t room = out->length < out->size ? out->size - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    out->length +=
        (size_t)vsnprintf(room ? out->text + out->length : NULL, room, format, arguments);
    va_end(arguments);
}

/* A path may hold any bytes, and one that is not UTF-8 would fail the whole scrape. */
static void append_label(page *out, const char *name, const char *value)
{
    append(out, ",%s=\"", name);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || *byte == '%')
            append(out, "%%%02X", *byte);
        else
            append(out, *byte == '"' || *byte == '\\' ? "\\%c" : "%c", *byte);
    }
    append(out, "\"");
}

/* Not by way of %f, whose point follows the program's locale. */
static void append_value(page *out, int64_t value, int decimals)
{
    if (value == INT64_MAX) {
        append(out, "+Inf");
        return;
    }
    uint64_t unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    append(out, "%s%" PRIu64, value < 0 ? "-" : "", magnitude / unit);
    if (decimals)
        append(out, ".%0*" PRIu64, decimals, magnitude % unit);
}

static void append_heading(page *out, const char *name, const char *type, const char *help)
{
    append(out, "# HELP sleet_%s %s\n# TYPE sleet_%s %s\n", name, help, name, type);
}

/* Leaves the list of labels open. */
static void begin_series(page *out, const char *name, const subject *one)
{
    append(out, "sleet_%s{datacenter=\"%" PRId64 "\",machine=\"%" PRId64 "\"", name,
           one->description.datacenter, one->description.machine);
    if (one->twins)
        append(out, ",generator=\"%zu\"", one->twins + 1);
}

static bool is_shared(const subject *one)
{
    return strcmp(one->description.share, "off") != 0;
}

static void append_info(page *out, const subject *one)
{
    begin_series(out, "info", one);
    append_label(out, "version", sleet_version());
    append_label(out, "layout", one->layout->fields);
    append_label(out, "order", one->description.order);
    append_label(out, "clock", one->description.clock);
    append_label(out, "commit", one->description.commit);
    append_label(out, "registry", one->description.registry);
    if (is_shared(one))
        append_label(out, "share", one->description.share);
    append(out, "} 1\n");
}

/* False past the last. */
static bool find_metric(const subject *one, size_t index, metric *found)
{
    const sleet_description *about = &one->description;
    const sleet_statistics *now = &one->statistics;
    /* clang-format off */
    const metric metrics[] = {
        {"clock_offset_seconds", "gauge", now->clock_offset_ns, 9, false, "Generator time minus wall time: negative while a step forward is not followed."},
        {"clock_steps_back_total", "counter", (int64_t)now->steps_back, 0, false, "Steps back of the wall clock."},
        {"clock_steps_forward_total", "counter", (int64_t)now->steps_forward, 0, false, "Steps forward of the wall clock."},
        {"clock_max_error_seconds", "gauge", one->clock_max_error_us, 6, false, "The kernel's bound on the wall clock's error; 16 if it has none."},
        {"tsc_in_use", "gauge", now->counter_in_use, 0, false, "0 while the kernel's clock stands in for the cycle counter."},
        {"stalled", "gauge", now->stalled, 0, false, "1 while max_skew holds minting."},
        {"waits_total", "counter", (int64_t)now->waits, 0, false, "Minting calls that had to wait."},
        {"borrows_total", "counter", (int64_t)now->borrows, 0, false, "Spare blocks taken."},
        {"fence_seconds", "gauge", now->fence_ns, 9, false, "Time until minting stops unless the mark is extended."},
        {"window_seconds", "gauge", about->window_ns, 9, false, "How far ahead the mark is written."},
        {"registry_errors_total", "counter", (int64_t)now->registry_errors, 0, false, "Failed calls to the registry."},
        {"claims_total", "counter", (int64_t)now->claims, 0, false, "Claims made: one, and one more for each that was lost."},
        {"remaining_seconds", "gauge", now->remaining_ms, 3, false, "Time until the layout's end or the registry's cut-over."},
        {"lanes", "gauge", about->lanes, 0, false, "CPUs served."},
        {"assured_ids_per_second", "gauge", about->assured_per_second, 0, false, "What each CPU gets whatever the others do."},
        {"keeping", "gauge", now->keeping, 0, true, "With share: 1 in the member that does the keeper's work."},
        {"keeper_pid", "gauge", now->keeper_pid, 0, true, "With share: that member's process ID, in its own namespace; 0 for none."},
        {"takeovers_total", "counter", (int64_t)now->takeovers, 0, true, "With share: times that the keeper's work has passed to another member."},
    };
    /* clang-format on */
    if (index < SLEET_COUNT(metrics))
        *found = metrics[index];
    return index < SLEET_COUNT(metrics);
}

/* The format wants all series of a metric together, under one heading. */
static void append_page(page *out, const subject *subjects, size_t count)
{
    append_heading(out, "info", "gauge", "How the generator is set up. Always 1.");
    for (size_t i = 0; i < count; i++)
        append_info(out, &subjects[i]);
    metric row;
    for (size_t index = 0; find_metric(subjects, index, &row); index++) {
        for (size_t i = 0, written = 0; i < count; i++) {
            if (!find_metric(&subjects[i], index, &row) || row.value == INT64_MIN ||
                (row.needs_share && !is_shared(&subjects[i])))
                continue;
            if (written++ == 0)
                append_heading(out, row.name, row.type, row.help);
            begin_series(out, row.name, &subjects[i]);
            append(out, "} ");
            append_value(out, row.value, row.decimals);
            append(out, "\n");
        }
    }
}

/* A system call filter may kill the process for adjtimex, as systemd's @system-service does. Only
 * whoever set the filter can say that it does not. */
static int64_t read_clock_max_error_us(void)
{
    if (prctl(PR_GET_SECCOMP) != 0) {
        const char *allowed = getenv("SLEET_ALLOW_ADJTIMEX");
        if (!allowed || strcmp(allowed, "1") != 0)
            return INT64_MIN;
    }
    struct timex clock = {.modes = 0}; /* only reads */
    return adjtimex(&clock) < 0 ? INT64_MIN : clock.maxerror;
}

static int look_at(sleet *gen, subject *subjects, size_t index)
{
    subject *one = &subjects[index];
    *one = (subject){.layout = sleet_layout_describe(sleet_layout_of(gen))};
    one->clock_max_error_us = index ? subjects->clock_max_error_us : read_clock_max_error_us();
    int status = sleet_stats(gen, &one->statistics, sizeof one->statistics);
    if (status == 0)
        status = sleet_describe(gen, &one->description, sizeof one->description);
    for (const subject *other = subjects; other < one; other++)
        one->twins += other->description.datacenter == one->description.datacenter &&
                      other->description.machine == one->description.machine;
    return status;
}

int sleet_metrics_of(sleet *const *gens, size_t count, char *text, size_t size)
{
    enum { COUNT_MAX = 1024 };
    if ((!text && size) || !gens || count == 0 || count > COUNT_MAX)
        return SLEET_EINVAL;
    subject only, *subjects = count == 1 ? &only : calloc(count, sizeof *subjects);
    int status = subjects ? 0 : SLEET_EIO;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = look_at(gens[i], subjects, i);
    page out = {.size = size};
    out.text = text;
    if (status == 0)
        append_page(&out, subjects, count);
    if (subjects != &only)
        free(subjects);
    return status != 0 ? status : (int)out.length;
}

int sleet_metrics(sleet *gen, char *text, size_t size)
{
    return sleet_metrics_of(&gen, 1, text, size);
}
