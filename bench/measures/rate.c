/* IDs a second from threads that mint flat out: below any cap, and against the standard one. */
#include "measures.h"

#include "harness/case.h"
#include "harness/cpus.h"
#include "harness/team.h"

static int64_t mint(const bench_worker *worker)
{
    return bench_repeat_until(worker->generator, worker->end_ns);
}

static void measure_rate(bench_run *run, const bench_case *self, const bench_generator *generator)
{
    bench_team_rate(run, generator, self->threads, mint, NULL);
}

static void measure_sustained(bench_run *run, const bench_case *self,
                              const bench_generator *generator)
{
    measure_rate(run, self, generator);
    sleet_description plan;
    sleet_describe(generator->library, &plan, sizeof plan);
    bench_count(run, "designed",
                (double)(self->threads == 1 ? plan.thread_per_second : plan.total_per_second));
}

static int64_t mint_from_own_stream(const bench_worker *worker)
{
    sleet *library = worker->generator->library;
    const bench_generator own = {.library = library,
                                 .stream = sleet_stream_for(library, worker->index)};
    return own.stream ? bench_repeat_until(&own, worker->end_ns) : SLEET_EINVAL;
}

static void measure_own_streams(bench_run *run, const bench_case *self,
                                const bench_generator *generator)
{
    bench_team_rate(run, generator, self->threads, mint_from_own_stream, NULL);
}

static void add_streams(void)
{
    static const bench_subject own = {"sleet_own_stream", BENCH_SLEET, .options = "streams=4"};
    static const bench_subject contended[] = {
        {"sleet_one_stream", BENCH_SLEET, .on_stream = true, .options = "streams=4"},
        {"sleet_no_streams", BENCH_SLEET, .on_stream = true, .options = "streams=0"},
        {"sleet_strict", BENCH_SLEET, .options = "order=strict"},
    };
    for (unsigned threads = 1; threads <= 2; threads++)
        bench_add_case(&(bench_case){"streams", measure_own_streams, .threads = threads}, &own);
    for (size_t i = 0; i < sizeof contended / sizeof *contended; i++)
        bench_add_case(&(bench_case){"streams", measure_rate, .threads = 2}, &contended[i]);
}

void bench_add_rate(void)
{
    unsigned cpus = bench_cpu_count();
    bench_case rate = {"rate", measure_rate, .kinds = BENCH_ALL & ~BENCH_EMPTY};
    for (rate.threads = 1; rate.threads; rate.threads = bench_more_threads(rate.threads))
        bench_add_cases(&rate);

    bench_case forked = {"processes", measure_rate, .processes = true};
    for (forked.threads = 1; forked.threads <= 2; forked.threads++) {
        bench_add_case(&forked, bench_subject_named("sleet_shared"));
        bench_add_case(&forked, bench_subject_named("cas"));
        bench_add_case(&forked, bench_subject_named("cas_counter"));
        bench_add_case(&forked, bench_subject_named("counter"));
    }

    bench_case sustained = {"sustained",          measure_sustained,
                            .kinds = BENCH_SLEET, .layout = BENCH_STANDARD,
                            .threads = 1,         .may_wait = true};
    bench_add_cases(&sustained);
    sustained.threads = cpus;
    if (cpus > 1)
        bench_add_cases(&sustained);
    add_streams();
}
