/* The summary for a program: one object, whose fields docs/qualifying.md lists. */
#include "summary.h"

#include "harness/case.h"
#include "measures/measures.h"

#include <err.h>
#include <jansson.h>
#include <math.h>

enum { FORMAT_VERSION = 1 };

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

static json_t *figure(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *versus(bench_versus figures)
{
    return json_pack("{so so}", "sleet", figure(figures.sleet), "textbook",
                     figure(figures.textbook));
}

/* clang-format off */
static json_t *host_of(const bench_host *host)
{
    return json_pack("{ss ss ss ss ss ss ss ss? sb si si si si si si si sf}",
        "name", host->name,
        "cpu_model", host->cpu_model,
        "kernel", host->kernel,
        "libc", host->libc,
        "compiler", COMPILER,
        "hypervisor", host->hypervisor,
        "clock_source", host->clock_source,
        "governor", *host->governor ? host->governor : NULL,
        "simulated", host->simulated,
        "cpus", host->cpus,
        "cores", host->cores,
        "sockets", host->sockets,
        "numa_nodes", host->numa_nodes,
        "isolated_cpus", host->isolated,
        "tickless_cpus", host->tickless,
        "used_cpus", host->used_count,
        "busy_share", host->busy_share);
}

static json_t *generator_of(const bench_host *host)
{
    char options[sizeof bench_given.options];
    BENCH_COPY(options, bench_given.options);
    return json_pack("{ss ss ss sI sI}",
        "options", options,
        "clock", host->clock,
        "commit", host->commit,
        "assured_per_second", (json_int_t)host->assured_per_second,
        "total_per_second", (json_int_t)host->total_per_second);
}

static json_t *call_of(const bench_call_cost *call)
{
    return json_pack("{so so so}",
        "warm_ns", versus(call->warm_ns),
        "cold_p50_ns", versus(call->cold_p50_ns),
        "cold_p90_ns", versus(call->cold_p90_ns));
}

static json_t *gateway_of(const bench_gateway_cost *call)
{
    return json_pack("{so so}", "p50_ns", versus(call->p50_ns), "p99_ns", versus(call->p99_ns));
}

static json_t *rate_of(const bench_rate *rate)
{
    return json_pack("{si si si so so sI sI}",
        "cpus", rate->cpus,
        "cores", rate->cores,
        "numa_nodes", rate->numa_nodes,
        "per_second", versus(rate->per_second),
        "control_per_second", figure(rate->control_per_second),
        "checked", (json_int_t)rate->checked,
        "duplicates", (json_int_t)rate->duplicates);
}

static json_t *tail_of(const bench_tail *tail)
{
    return json_pack("{so so so so}",
        "p50_ns", figure(tail->p50_ns),
        "p99_ns", figure(tail->p99_ns),
        "p99_9_ns", figure(tail->p99_9_ns),
        "worst_ns", figure(tail->worst_ns));
}

static json_t *finding_of(const bench_finding *finding)
{
    static const char *const levels[] = {
        [BENCH_FAILED] = "failed", [BENCH_WARNING] = "warning", [BENCH_NOTE] = "note"};
    return json_pack("{ss ss ss ss}",
        "check", finding->check,
        "level", levels[finding->level],
        "text", finding->text,
        "remedy", finding->remedy);
}

void bench_print_json(FILE *out, const bench_summary *summary)
{
    json_t *rates = json_array(), *findings = json_array();
    for (size_t i = 0; i < summary->rate_count; i++)
        json_array_append_new(rates, rate_of(&summary->rates[i]));
    for (size_t i = 0; i < summary->finding_count; i++)
        json_array_append_new(findings, finding_of(&summary->findings[i]));
    char started[SLEET_TIME_TEXT_SIZE] = "";
    sleet_format_time(summary->host.started_ms, started, sizeof started);

    json_t *report = json_pack("{si ss ss sf sb sI sI so so s{si so so so} s{si so so} so so s{si so so so} so}",
        "format", FORMAT_VERSION,
        "version", sleet_version(),
        "started", started,
        "seconds", summary->seconds,
        "passed", summary->passed,
        "checked", (json_int_t)summary->checked,
        "duplicates", (json_int_t)summary->duplicates,
        "host", host_of(&summary->host),
        "generator", generator_of(&summary->host),
        "calls",
            "processes", summary->call_processes,
            "lane", call_of(&summary->calls[BENCH_LANE]),
            "stream", call_of(&summary->calls[BENCH_STREAM]),
            "inline_stream", call_of(&summary->calls[BENCH_INLINE_STREAM]),
        "gateway",
            "calls_per_second", BENCH_GATEWAY_PER_SECOND,
            "next", gateway_of(&summary->gateway[BENCH_GATEWAY_NEXT]),
            "next_at", gateway_of(&summary->gateway[BENCH_GATEWAY_NEXT_AT]),
        "rates", rates,
        "rate_across_nodes", summary->across_nodes.cpus ? rate_of(&summary->across_nodes) : json_null(),
        "tail",
            "calls_per_second", BENCH_TAIL_PER_SECOND,
            "sleet", tail_of(&summary->tails[BENCH_TAIL_SLEET]),
            "textbook", tail_of(&summary->tails[BENCH_TAIL_TEXTBOOK]),
            "control", tail_of(&summary->tails[BENCH_TAIL_CONTROL]),
        "findings", findings);
    if (!report)
        errx(1, "out of memory");
    json_dumpf(report, out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    fputc('\n', out);
    json_decref(report);
}
/* clang-format on */
