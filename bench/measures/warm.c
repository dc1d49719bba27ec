/* Warm calls, with the subjects taking turns: steady enough to tell a few per cent apart. */
#include "measures.h"

#include "harness/cpus.h"
#include "harness/timer.h"
#include "harness/turns.h"

enum { BATCH = 256 };

static int64_t call(const bench_player *player, const void *context)
{
    (void)context;
    return bench_warm_turn(&player->generator, bench_repeat);
}

/* The loop of bench_repeat, for events that lie a nanosecond apart. */
static __attribute__((noinline, aligned(64))) int64_t repeat_at(sleet *library, int64_t unix_ns,
                                                                int64_t calls)
{
    int64_t (*next_at)(sleet *, int64_t) = sleet_next_at;
    __asm__("" : "+r"(next_at)); /* through a pointer, like every other subject */
    int64_t id = 0;
    while (calls-- > 0 && id >= 0)
        id = next_at(library, unix_ns++);
    return id;
}

static int64_t call_at(const bench_player *player, const void *context)
{
    (void)context;
    /* In the past, as an event's time is. */
    int64_t unix_ns = bench_clock_ns(CLOCK_REALTIME) - BENCH_MS_NS;
    int64_t id = repeat_at(player->generator.library, unix_ns, BENCH_WARM_UP_CALLS);
    int64_t start = bench_cycles();
    if (id >= 0)
        id = repeat_at(player->generator.library, unix_ns + BENCH_WARM_UP_CALLS, BENCH_WARM_CALLS);
    return id < 0 ? id : bench_cycles() - start;
}

static int64_t call_in_batches(const bench_player *player, const void *context)
{
    (void)context;
    _Alignas(64) int64_t ids[BATCH];
    int64_t count = sleet_next_batch(player->generator.library, ids, BATCH);
    int64_t start = bench_cycles();
    for (int left = BENCH_WARM_CALLS / BATCH; left > 0 && count == BATCH; left--)
        count = sleet_next_batch(player->generator.library, ids, BATCH);
    if (count == BATCH)
        return bench_cycles() - start;
    return count < 0 ? count : SLEET_EAGAIN;
}

static void add_players(bench_turns *turns)
{
    for (size_t i = 0; i < bench_given.subject_count; i++)
        if (!bench_given.subjects[i].alias)
            bench_turns_add(turns, &bench_given.subjects[i], NULL, call);
    const bench_subject *ours = bench_subject_named("sleet");
    bench_turns_add(turns, ours, "sleet_twin", call);
    bench_turns_add(turns, ours, "sleet_batch", call_in_batches);
    bench_turns_add(turns, ours, "sleet_at", call_at);
    if (bench_cpu_count() > 1)
        bench_turns_add(turns, ours, "sleet_guest", call)->guest = true;
}

static void measure(bench_run *run, const void *heat)
{
    bench_turns turns = {0};
    bench_turns_begin(&turns, heat);
    bench_time_warm(&turns, run);
}

void bench_add_warm(void)
{
    bench_add_heats("warm", add_players, measure, NULL);
}
