/* What the summary says about hosts whose figures are made up. */
#include "support/support.h"

#include "summary/summary.h"

#include <math.h>
#include <stdlib.h>

/* Two NUMA nodes, and two threads a core. Nothing stands out. */
static bench_summary healthy(unsigned cpus)
{
    const bench_call_cost call = {{12, 34}, {60, 90}, {150, 230}};
    const bench_tail tail = {40, 60, 900, 20000};
    bench_summary made = {
        .host = {.clock = "tsc", .governor = "performance", .cpus = cpus},
        .calls = {call, call, call},
        .gateway = {{{30, 40}, {90, 200}}, {{20, 40}, {90, 200}}},
        .tails = {tail, tail, tail},
        .across_nodes = {2, 2, 2, {160e6, 9e6}, 170e6, .checked = 1000},
    };
    for (unsigned used = 1; used <= cpus; used *= 2) {
        unsigned cores = used < cpus ? used : used / 2;
        made.rates[made.rate_count++] = (bench_rate){
            used,         cores,          1U + (cores == cpus / 2), {80e6 * cores, 20e6},
            85e6 * cores, .checked = 1000};
    }
    return made;
}

enum { FAULTS = 13 };

/* Returns the one check that should notice. */
static const char *spoil(bench_summary *summary, int fault)
{
    bench_rate *all = &summary->rates[summary->rate_count - 1];
    switch (fault) {
    case 0:
        summary->across_nodes.duplicates = 1;
        return "unique";
    case 1:
        summary->out_of_time = true;
        summary->rates[2].per_second.textbook = NAN;
        return "time";
    case 2:
        summary->calls[BENCH_STREAM].warm_ns.sleet = NAN;
        memset(summary->failure, 'x', sizeof summary->failure - 1);
        return "runs";
    case 3:
        summary->host.busy_share = 0.5;
        return "busy";
    case 4:
        BENCH_COPY(summary->host.clock, "kernel");
        return "clock";
    case 5:
        BENCH_COPY(summary->host.governor, "powersave");
        return "governor";
    case 6:
        summary->host.isolated = 4;
        return "isolation";
    case 7: /* a CPU quota slows sleet too, and sleet is not blamed */
        all->control_per_second /= 4;
        all->per_second.sleet /= 4;
        return "host_scaling";
    case 8:
        all->per_second.sleet /= 2;
        return "scaling";
    case 9:
        summary->across_nodes.per_second.sleet /= 2;
        return "numa";
    case 10: /* likewise the host's jitter */
        for (size_t i = 0; i < BENCH_TAIL_KINDS; i++)
            summary->tails[i] = (bench_tail){40, 50000, 900000, 4000000};
        return "jitter";
    case 11:
        summary->tails[BENCH_TAIL_SLEET].p99_ns *= 100;
        return "tail";
    default:
        summary->calls[BENCH_LANE].cold_p50_ns.sleet = 95;
        return "cold";
    }
}

/* The caller frees it. */
static char *screen_of(bench_summary *summary)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    bench_judge_summary(summary);
    bench_print_screen(out, summary);
    fclose(out);
    int lines = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
        assert_true(strcspn(line, "\n") <= 100);
    assert_true(lines <= 39);
    return text;
}

TEST(nothing_stands_out_on_a_healthy_host)
{
    bench_summary summary = healthy(256);
    char *text = screen_of(&summary);
    assert_contains(text,
                    "PASSED. 0 duplicates in the 0.01 million IDs checked. Nothing stands out.");
    assert_contains(text, "   2 CPUs on 2 NUMA nodes");
    assert_contains(text, " 256 CPUs on 2 NUMA nodes");
    free(text);
}

TEST(each_fault_has_one_finding_and_only_three_fail)
{
    for (int fault = 0; fault < FAULTS; fault++) {
        bench_summary summary = healthy(256);
        const char *check = spoil(&summary, fault);
        char *text = screen_of(&summary);
        assert_int_equal(summary.finding_count, 1);
        assert_string_equal(summary.findings[0].check, check);
        assert_int_equal(summary.passed, fault > 2);
        assert_contains(text, "What stands out:\n* ");
        assert_null(strstr(text, "nan"));
        free(text);
    }
}

TEST(a_failed_repetition_is_only_a_warning)
{
    bench_summary summary = healthy(8);
    BENCH_COPY(summary.failure, "3 calls waited");
    char *text = screen_of(&summary);
    assert_true(summary.passed);
    assert_contains(text,
                    "Warning: A benchmark failed, and its figures are left out: 3 calls waited.");
    free(text);
}

TEST(the_largest_host_with_every_fault_fits_and_shows_the_gravest)
{
    bench_summary summary = healthy(CPU_SETSIZE);
    memset(summary.host.cpu_model, 'x', sizeof summary.host.cpu_model - 1);
    memset(summary.host.name, 'x', sizeof summary.host.name - 1);
    for (int fault = 0; fault < FAULTS; fault++)
        spoil(&summary, fault);
    char *text = screen_of(&summary);
    /* "host_scaling" excuses "scaling". */
    assert_int_equal(summary.finding_count, FAULTS - 1);
    for (size_t i = 1; i < summary.finding_count; i++)
        assert_true(summary.findings[i - 1].level <= summary.findings[i].level);
    assert_contains(text, " more):\n* FAILED: Duplicate IDs were minted: 1.");
    free(text);
}
