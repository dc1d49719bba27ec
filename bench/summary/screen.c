/* The summary for a person: one screen, in plain ASCII. */
#include "summary.h"

#include "measures/measures.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

typedef struct {
    FILE *out; /* NULL only counts the lines */
    int lines;
} screen;

/* Prints one line, cut to the screen's width. */
__attribute__((format(printf, 2, 3))) static void line(screen *self, const char *format, ...)
{
    char text[BENCH_SCREEN_COLUMNS + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (self->out)
        fprintf(self->out, "%s\n", text);
    self->lines++;
}

static void gap(screen *self)
{
    line(self, "%s", "");
}

typedef struct {
    char text[32];
} cell;

/* Three digits or more. */
static cell number(double value)
{
    cell made = {"-"};
    int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    if (!isnan(value))
        snprintf(made.text, sizeof made.text, "%.*f", decimals, value);
    return made;
}

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static void print_host(screen *self, const bench_host *host)
{
    line(self, "sleet %s on %.24s: %s", sleet_version(), host->name, host->cpu_model);
    line(self,
         "%u CPU%s%s, %u core%s, %u socket%s, %u NUMA node%s; %u isolated, %u tickless; this run "
         "used %u",
         host->cpus, plural(host->cpus), host->simulated ? " (simulated)" : "", host->cores,
         plural(host->cores), host->sockets, plural(host->sockets), host->numa_nodes,
         plural(host->numa_nodes), host->isolated, host->tickless, host->used_count);
    line(self, "Linux %.40s; hypervisor: %s; clock source: %s", host->kernel, host->hypervisor,
         host->clock_source);
    line(self, "\"Textbook\" is the usual Snowflake generator: clock_gettime and one atomic "
               "counter for all threads.");
}

static cell side_by_side(bench_versus figures)
{
    cell made;
    snprintf(made.text, sizeof made.text, "%.12s / %.12s", number(figures.sleet).text,
             number(figures.textbook).text);
    return made;
}

static void print_calls(screen *self, const bench_summary *summary)
{
    static const char *const names[] = {
        [BENCH_LANE] = "sleet_next",
        [BENCH_STREAM] = "a stream, through the library",
        [BENCH_INLINE_STREAM] = "a stream, compiled into the caller",
    };
    line(self, "%-45s%17s%17s%17s", "One call in ns, sleet / textbook", "warm", "cold p50",
         "cold p90");
    for (size_t i = 0; i < BENCH_CALL_KINDS; i++) {
        const bench_call_cost *call = &summary->calls[i];
        line(self, "  %-43s%17s%17s%17s", names[i], side_by_side(call->warm_ns).text,
             side_by_side(call->cold_p50_ns).text, side_by_side(call->cold_p90_ns).text);
    }
    line(self,
         "  Warm is in a tight loop; cold is after other work has read 1 MiB. Medians of %u "
         "process%s.",
         summary->call_processes, summary->call_processes == 1 ? "" : "es");
}

static void print_gateway(screen *self, const bench_summary *summary)
{
    line(self, "A gateway: %d calls a second, 512 KiB read between %24s%17s",
         BENCH_GATEWAY_PER_SECOND, "p50", "p99");
    for (size_t i = 0; i < BENCH_GATEWAY_KINDS; i++)
        line(self, "  %-60s%17s%17s",
             i == BENCH_GATEWAY_NEXT ? "sleet_next" : "sleet_next_at, which is given the time",
             side_by_side(summary->gateway[i].p50_ns).text,
             side_by_side(summary->gateway[i].p99_ns).text);
}

static void print_rate(screen *self, const bench_rate *rate)
{
    char name[48];
    snprintf(name, sizeof name, "%4u CPU%-1s on %u NUMA node%s", rate->cpus, plural(rate->cpus),
             rate->numa_nodes, plural(rate->numa_nodes));
    const char *unique = rate->duplicates ? "NO" : rate->checked ? "yes" : "-";
    line(self, "%-32s%16s%16s%16s%16s", name, number(rate->per_second.sleet / 1e6).text,
         number(rate->per_second.textbook / 1e6).text,
         number(rate->per_second.sleet / rate->per_second.textbook).text, unique);
}

static void print_rates(screen *self, const bench_summary *summary)
{
    line(self, "%-32s%16s%16s%16s%16s", "Million IDs a second", "sleet", "textbook", "ratio",
         "all unique");
    for (size_t i = 0; i < summary->rate_count; i++) {
        print_rate(self, &summary->rates[i]);
        if (summary->rates[i].cpus == 2 && summary->across_nodes.cpus)
            print_rate(self, &summary->across_nodes);
    }
    line(self,
         "  Measured with a wide sequence. Standard IDs cap at %s million/s; each CPU is assured "
         "%" PRId64 "/s.",
         number((double)summary->host.total_per_second / 1e6).text,
         summary->host.assured_per_second);
}

static void print_tails(screen *self, const bench_summary *summary)
{
    static const char *const names[] = {
        [BENCH_TAIL_SLEET] = "sleet_next",
        [BENCH_TAIL_TEXTBOOK] = "textbook",
        [BENCH_TAIL_CONTROL] = "control: mints nothing, so shows the host",
    };
    char title[64];
    snprintf(title, sizeof title, "Latency in us, at %d calls a second", BENCH_TAIL_PER_SECOND);
    line(self, "%-48s%12s%12s%12s%12s", title, "p50", "p99", "p99.9", "worst");
    for (size_t i = 0; i < BENCH_TAIL_KINDS; i++) {
        const bench_tail *tail = &summary->tails[i];
        line(self, "  %-46s%12s%12s%12s%12s", names[i], number(tail->p50_ns / 1e3).text,
             number(tail->p99_ns / 1e3).text, number(tail->p99_9_ns / 1e3).text,
             number(tail->worst_ns / 1e3).text);
    }
}

static void print_finding(screen *self, const bench_finding *finding)
{
    static const char *const levels[] = {
        [BENCH_FAILED] = "FAILED", [BENCH_WARNING] = "Warning", [BENCH_NOTE] = "Note"};
    char text[sizeof finding->text + 256];
    snprintf(text, sizeof text, "%s: %s %s", levels[finding->level], finding->text,
             finding->remedy);
    const size_t width = BENCH_SCREEN_COLUMNS - 2;
    for (const char *rest = text; *rest;) {
        size_t length = strnlen(rest, width);
        const char *space = rest[length] ? memrchr(rest, ' ', length + 1) : NULL;
        if (space)
            length = (size_t)(space - rest);
        line(self, "%c %.*s", rest == text ? '*' : ' ', (int)length, rest);
        rest += length + (space != NULL);
    }
}

/* As many as fit. They come gravest first. */
static void print_findings(screen *self, const bench_summary *summary)
{
    size_t shown = 0;
    for (screen trial = {NULL, self->lines + 1}; shown < summary->finding_count; shown++) {
        print_finding(&trial, &summary->findings[shown]);
        if (trial.lines > BENCH_SCREEN_LINES)
            break;
    }
    char rest[64];
    if (shown < summary->finding_count)
        snprintf(rest, sizeof rest,
                 "What stands out (--json has %zu more):", summary->finding_count - shown);
    else
        BENCH_COPY(rest, shown ? "What stands out:" : "Nothing stands out.");
    line(self, "%s. %" PRId64 " duplicates in the %s million IDs checked. %s",
         summary->passed ? "PASSED" : "FAILED", summary->duplicates,
         number((double)summary->checked / 1e6).text, rest);
    for (size_t i = 0; i < shown; i++)
        print_finding(self, &summary->findings[i]);
}

void bench_print_screen(FILE *out, const bench_summary *summary)
{
    screen self = {out, 0};
    print_host(&self, &summary->host);
    gap(&self);
    print_calls(&self, summary);
    print_gateway(&self, summary);
    gap(&self);
    print_rates(&self, summary);
    gap(&self);
    print_tails(&self, summary);
    gap(&self);
    print_findings(&self, summary);
}
