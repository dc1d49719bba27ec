/* What stands out in a summary, and what to do about it. A comparison with NaN is false, so a
 * figure that is missing leads to no finding but the one that says so. */
#include "summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* Adds a finding after all that are as grave. */
__attribute__((format(printf, 5, 6))) static void find(bench_summary *summary, const char *check,
                                                       bench_level level, const char *remedy,
                                                       const char *format, ...)
{
    bench_finding *at = summary->findings + summary->finding_count++;
    for (; at > summary->findings && at[-1].level > level; at--)
        *at = at[-1];
    *at = (bench_finding){check, level, .remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(at->text, sizeof at->text, format, arguments);
    va_end(arguments);
}

static void judge_uniqueness(bench_summary *summary)
{
    summary->checked = summary->across_nodes.checked;
    summary->duplicates = summary->across_nodes.duplicates;
    for (size_t i = 0; i < summary->rate_count; i++) {
        summary->checked += summary->rates[i].checked;
        summary->duplicates += summary->rates[i].duplicates;
    }
    if (summary->duplicates)
        find(summary, "unique", BENCH_FAILED,
             "Do not use sleet on this host. Report it, with the output of sleet-bench --json.",
             "Duplicate IDs were minted: %" PRId64 ".", summary->duplicates);
}

static bool lacks(bench_versus figures)
{
    return isnan(figures.sleet) || isnan(figures.textbook);
}

static bool lacks_rate(const bench_rate *rate)
{
    return lacks(rate->per_second) || isnan(rate->control_per_second);
}

static bool lacks_a_figure(const bench_summary *summary)
{
    bool lacking = lacks_rate(&summary->across_nodes);
    for (size_t i = 0; i < summary->rate_count; i++)
        lacking |= lacks_rate(&summary->rates[i]);
    for (size_t i = 0; i < BENCH_CALL_KINDS; i++)
        lacking |= lacks(summary->calls[i].warm_ns) || lacks(summary->calls[i].cold_p50_ns);
    for (size_t i = 0; i < BENCH_GATEWAY_KINDS; i++)
        lacking |= lacks(summary->gateway[i].p50_ns);
    for (size_t i = 0; i < BENCH_TAIL_KINDS; i++)
        lacking |= isnan(summary->tails[i].p50_ns) != 0;
    return lacking;
}

static void judge_runs(bench_summary *summary)
{
    bool lacking = lacks_a_figure(summary);
    if (lacking && summary->out_of_time)
        find(summary, "time", BENCH_FAILED,
             "Allow more with --limit=SECONDS, or use fewer CPUs with taskset.",
             "Time ran out before the figures shown as - were measured.");
    if (*summary->failure || (lacking && !summary->out_of_time))
        find(summary, "runs", lacking ? BENCH_FAILED : BENCH_WARNING,
             "Run sleet doctor with the same options, then try again on an idle host.",
             "A benchmark failed, and its figures are left out: %s.", summary->failure);
}

static void judge_host(bench_summary *summary)
{
    const bench_host *host = &summary->host;
    if (host->busy_share > 0.15)
        find(summary, "busy", BENCH_WARNING,
             "Stop them and run this again: they distort every figure.",
             "Other programs were using %.0f%% of the CPUs.", 100 * host->busy_share);
    if (strcmp(host->clock, "kernel") == 0)
        find(summary, "clock", BENCH_WARNING,
             "That costs only speed. Unless you chose it, look for 'clocksource' in dmesg.",
             "sleet reads clock_gettime, not the cycle counter: %s.", host->clock_reason);
    if (*host->governor && strcmp(host->governor, "performance") != 0)
        find(summary, "governor", BENCH_NOTE,
             "For steady latency, run cpupower frequency-set -g performance.",
             "The CPU's frequency governor is %s.", host->governor);
    if (host->isolated && !host->used[0].isolated)
        find(summary, "isolation", BENCH_WARNING,
             "To time those, run: taskset -c $(cat /sys/devices/system/cpu/isolated) sleet-bench "
             "--summary",
             "The calls were not timed on an isolated CPU, though the host has %u.",
             host->isolated);
}

/* The control shares nothing, so it shows how far the host itself scales. sleet is blamed only if
 * the host scales well, and is not expected to gain from a core's second thread. */
static void judge_rates(bench_summary *summary)
{
    const bench_rate *one = &summary->rates[0], *all = &summary->rates[summary->rate_count - 1];
    double gain = all->per_second.sleet / one->per_second.sleet;
    double host_gain = all->control_per_second / one->control_per_second;
    if (host_gain < 0.7 * all->cores)
        find(summary, "host_scaling", BENCH_WARNING,
             "The host is the limit: look for a CPU quota, shared virtual CPUs or other load.",
             "Even a loop that shares nothing does only %.1f times as much on %u cores as on one.",
             host_gain, all->cores);
    else if (gain < 0.7 * host_gain && gain < 0.7 * all->cores)
        find(summary, "scaling", BENCH_WARNING,
             "Check with sleet info that the order is not strict, and that every CPU has a lane.",
             "On %u CPUs sleet mints %.1f times as much as on one; the host allows %.1f.",
             all->cpus, gain, host_gain);
    if (!summary->across_nodes.cpus)
        return;
    const bench_rate *near = &summary->rates[1], *far = &summary->across_nodes;
    double share = far->per_second.sleet / near->per_second.sleet;
    if (share < 0.8 && share < 0.8 * far->control_per_second / near->control_per_second)
        find(summary, "numa", BENCH_WARNING,
             "Keep the threads that mint on one node, or give each node a generator.",
             "Two CPUs on different NUMA nodes mint only %.0f%% of what two on one node do.",
             100 * share);
}

static void judge_latency(bench_summary *summary)
{
    const bench_tail *ours = &summary->tails[BENCH_TAIL_SLEET];
    const bench_tail *control = &summary->tails[BENCH_TAIL_CONTROL];
    if (ours->p99_ns > 3 * control->p99_ns + 1000)
        find(summary, "tail", BENCH_WARNING,
             "If a second run agrees, the cause is in the call: run sleet doctor, and profile it.",
             "sleet's p99 is %.1f us, where the control's is %.1f us.", ours->p99_ns / 1e3,
             control->p99_ns / 1e3);
    if (control->p99_9_ns > 10000)
        find(
            summary, "jitter", BENCH_NOTE,
            summary->host.used[0].isolated
                ? "Add nohz_full=, move interrupts away, and check the firmware and the hypervisor."
                : "For less, isolate the CPUs that mint with isolcpus= and nohz_full=.",
            "The host itself delays one call in 1,000 by %.0f us or more, even with no ID minted.",
            control->p99_9_ns / 1e3);

    bench_versus lane = summary->calls[BENCH_LANE].cold_p50_ns;
    if (lane.sleet > lane.textbook)
        find(summary, "cold", BENCH_NOTE,
             "Where calls are rare, call sleet_warm while you wait for the event that needs an ID.",
             "A cold sleet_next gains nothing on the textbook generator here.");
}

void bench_judge_summary(bench_summary *summary)
{
    summary->finding_count = 0;
    judge_uniqueness(summary);
    judge_runs(summary);
    judge_host(summary);
    judge_rates(summary);
    judge_latency(summary);
    summary->passed = !summary->finding_count || summary->findings[0].level != BENCH_FAILED;
}
