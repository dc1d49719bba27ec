#include "shim.h"

#include "text.h"

#include <benchmark/benchmark.h>

#include <cstdarg>
#include <cstdio>
#include <string>

struct bench_run {
    benchmark::State &state;
    bool stopped;
    std::string failure;
};

static int failures;

static void run_one(benchmark::State &state, bench_function *function, const void *argument)
{
    bench_run run{state, false, {}};
    function(&run, argument);
    if (run.failure.empty())
        return;
    // Google Benchmark aborts unless all repetitions, failed ones too, have the same length.
    if (!run.stopped) {
        bench_start(&run);
        bench_stop(&run, 0);
    }
    failures++;
    state.SkipWithError(run.failure.c_str());
}

void bench_initialize(int *argc, char **argv)
{
    benchmark::Initialize(argc, argv);
}

void bench_register(const char *name, bench_pace pace, bench_function *function,
                    const void *argument)
{
#ifndef __clang_analyzer__ // It does not see that Google Benchmark keeps the object.
    auto *entry = benchmark::RegisterBenchmark(name, run_one, function, argument);
    entry->UseManualTime()->MeasureProcessCPUTime();
    if (pace == BENCH_ONCE)
        entry->Iterations(1)->Unit(benchmark::kMillisecond);
#else
    (void)name, (void)pace, (void)function, (void)argument, (void)run_one;
#endif
}

int bench_run_all()
{
    size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return matched ? failures : -1;
}

// All iterations are one batch, so no code of Google Benchmark's runs between the calls timed.
int64_t bench_start(bench_run *run)
{
    run->state.KeepRunningBatch(run->state.max_iterations);
    return static_cast<int64_t>(run->state.max_iterations);
}

void bench_stop(bench_run *run, double elapsed_ns)
{
    run->state.SetIterationTime(elapsed_ns / 1e9);
    run->state.KeepRunningBatch(run->state.max_iterations);
    run->stopped = true;
}

void bench_count(bench_run *run, const char *name, double value)
{
    run->state.counters[name] = value;
}

void bench_label(bench_run *run, const char *label)
{
    run->state.SetLabel(label);
}

void bench_fail(bench_run *run, const char *format, ...) // NOLINT(cert-dcl50-cpp): C calls it
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    // Google Benchmark would put a path that is not UTF-8 into its JSON as it is.
    BENCH_COPY(message, message);
    if (run && run->failure.empty())
        run->failure = message;
}
