/* The statistics in Prometheus text format. */
#include <sleet.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/common.h"

/* Counts on past the buffer's end, as snprintf does. */
typedef struct {
    char *text;
    size_t size;
    size_t length;
    const sleet_description *description;
} page;

typedef struct {
    const char *name;
    const char *type;
    int64_t value; /* INT64_MAX for no limit */
    int decimals;  /* how many of its digits stand behind the point */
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

/* Leaves the list of labels open. */
static void begin_metric(page *out, const char *name, const char *type, const char *help)
{
    append(out, "# HELP sleet_%s %s\n# TYPE sleet_%s %s\n", name, help, name, type);
    append(out, "sleet_%s{datacenter=\"%" PRId64 "\",machine=\"%" PRId64 "\"", name,
           out->description->datacenter, out->description->machine);
}

static void append_info(page *out, const sleet_layout_info *layout)
{
    begin_metric(out, "info", "gauge", "How the generator is set up. Always 1.");
    append_label(out, "version", sleet_version());
    append_label(out, "layout", layout->fields);
    append_label(out, "order", out->description->order);
    append_label(out, "clock", out->description->clock);
    append_label(out, "commit", out->description->commit);
    append_label(out, "registry", out->description->registry);
    append(out, "} 1\n");
}

static void append_numbers(page *out, const sleet_statistics *now)
{
    /* clang-format off */
    const metric metrics[] = {
        {"clock_offset_seconds", "gauge", now->clock_offset_ns, 9, "Generator time minus wall time."},
        {"clock_steps_back_total", "counter", (int64_t)now->steps_back, 0, "Steps back of the wall clock."},
        {"clock_steps_forward_total", "counter", (int64_t)now->steps_forward, 0, "Steps forward of the wall clock."},
        {"tsc_in_use", "gauge", now->counter_in_use, 0, "0 while the kernel's clock stands in for the cycle counter."},
        {"stalled", "gauge", now->stalled, 0, "1 while max_skew holds minting."},
        {"waits_total", "counter", (int64_t)now->waits, 0, "Minting calls that had to wait."},
        {"borrows_total", "counter", (int64_t)now->borrows, 0, "Spare blocks taken."},
        {"fence_seconds", "gauge", now->fence_ns, 9, "Time until minting stops unless the mark is extended."},
        {"window_seconds", "gauge", out->description->window_ns, 9, "How far ahead the mark is written."},
        {"registry_errors_total", "counter", (int64_t)now->registry_errors, 0, "Failed calls to the registry."},
        {"claims_total", "counter", (int64_t)now->claims, 0, "Claims made: one, and one more for each that was lost."},
        {"remaining_seconds", "gauge", now->remaining_ms, 3, "Time until the layout's end or the registry's cut-over."},
        {"lanes", "gauge", out->description->lanes, 0, "CPUs served."},
        {"assured_ids_per_second", "gauge", out->description->assured_per_second, 0, "What each CPU gets whatever the others do."},
    };
    /* clang-format on */
    for (size_t i = 0; i < SLEET_COUNT(metrics); i++) {
        begin_metric(out, metrics[i].name, metrics[i].type, metrics[i].help);
        append(out, "} ");
        append_value(out, metrics[i].value, metrics[i].decimals);
        append(out, "\n");
    }
}

int sleet_metrics(sleet *gen, char *text, size_t size)
{
    if (!text && size)
        return SLEET_EINVAL;
    sleet_description description;
    sleet_statistics statistics;
    int status = sleet_stats(gen, &statistics, sizeof statistics);
    if (status == 0)
        status = sleet_describe(gen, &description, sizeof description);
    if (status != 0)
        return status;

    page out = {.size = size, .description = &description};
    out.text = text;
    append_info(&out, sleet_layout_describe(sleet_layout_of(gen)));
    append_numbers(&out, &statistics);
    return (int)out.length;
}
