#include "shim.h"

#include <benchmark/benchmark.h>

#include <cstdarg>
#include <cstdio>
#include <string>

struct bench_run {
    benchmark::State &state;
    std::string failure;
};

static int failures;

static void run_one(benchmark::State &state, bench_function *function, const void *argument)
{
    bench_run run{state, {}};
    while (state.KeepRunning())
        function(&run, argument);
    if (run.failure.empty())
        return;
    failures++;
    state.SkipWithError(run.failure.c_str());
}

void bench_initialize(int *argc, char **argv)
{
    benchmark::Initialize(argc, argv);
}

void bench_register(const char *name, bench_function *function, const void *argument)
{
#ifndef __clang_analyzer__ // It does not see that Google Benchmark keeps the object.
    auto *entry = benchmark::RegisterBenchmark(name, run_one, function, argument);
    entry->Iterations(1)->Unit(benchmark::kMillisecond);
#else
    (void)name, (void)function, (void)argument, (void)run_one;
#endif
}

int bench_run_all()
{
    size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return matched ? failures : -1;
}

void bench_count(bench_run *run, const char *name, double value)
{
    run->state.counters[name] = value;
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
    if (run->failure.empty())
        run->failure = message;
}
