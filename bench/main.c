#include "harness/case.h"
#include "harness/scratch.h"
#include "measures/measures.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--version") == 0)
            return printf("sleet-bench %s\n", sleet_version()) < 0;
        /* Google Benchmark goes on with its own flags, and exits. */
        if (strcmp(argv[i], "--help") == 0)
            bench_print_help();
    }
    bench_initialize(&argc, argv);
    if (!bench_read_flags(argc, argv))
        return STATUS_USAGE;
    bench_make_scratch();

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

    int failures = bench_run_all();
    bench_free_cases();
    if (failures < 0)
        errx(STATUS_USAGE, "no benchmark matches; --benchmark_list_tests names them");
    if (failures > 0)
        errx(STATUS_FAILED, "%d of the runs failed", failures);
    return STATUS_OK;
}
