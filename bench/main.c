#include "harness/case.h"
#include "harness/scratch.h"
#include "harness/timer.h"
#include "measures/measures.h"
#include "summary/summary.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE };

static int summarize(void)
{
    int64_t start_ns = bench_now_ns();
    bench_summary summary = {0};
    sleet_error error;
    if (!bench_read_host(&summary.host, &error))
        errx(error.code == SLEET_EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s", error.message);
    bench_measure_summary(&summary, start_ns);
    bench_judge_summary(&summary);
    (bench_given.json ? bench_print_json : bench_print_screen)(stdout, &summary);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(STATUS_FAILED, "cannot write the summary");
    return summary.passed ? STATUS_OK : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--version") == 0)
            return printf("sleet-bench %s\n", sleet_version()) < 0;
        /* Google Benchmark goes on with its own flags, and exits. */
        if (strcmp(argv[i], "--help") == 0)
            bench_print_help();
    }
    int given = argc;
    bench_initialize(&argc, argv);
    if (!bench_read_flags(argc, argv, given))
        return STATUS_USAGE;
    bench_make_scratch();
    if (bench_given.summary)
        return summarize();

    /* These two first, while the process is cold. */
    bench_add_open();
    bench_add_memory();
    bench_add_cost();
    bench_add_warm();
    bench_add_cold();
    bench_add_rate();
    bench_add_crossing();
    bench_add_latency();
    bench_add_wake();
    bench_add_disturbance();
    bench_add_clock();
    bench_add_takeover();
    bench_add_idle();
    bench_add_pairs();
    bench_add_checked();

    int failures = bench_run_all();
    bench_free_cases();
    if (failures < 0)
        errx(STATUS_USAGE, "no benchmark matches; --benchmark_list_tests names them");
    if (failures > 0)
        errx(STATUS_FAILED, "%d of the runs failed", failures);
    return STATUS_OK;
}
