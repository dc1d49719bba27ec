/* One call in a fresh tick, after other work has pushed the generator out of the cache.
 *
 * A turn is a call just before a tick ends, a read of some memory, and the call that is timed.
 * Thanks to the first call, a subject gains nothing from code that it shares with the one before
 * it. The two lie close, so that it is the read that empties the cache, and not the host. */
#include "measures.h"

#include "harness/timer.h"
#include "harness/turns.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MARGIN_NS = 15000, /* for a subject's clock to differ from the wall clock */
    SETTLING_NS = 1000 /* for loads and prefetches that are under way to land */
};

typedef struct {
    const char *name;
    size_t bytes;
    int64_t idle_ns;
    const volatile char *memory;
} other_work;

typedef int64_t timed_call(const bench_generator *generator, void *state);

/* Each subject has a call site of its own, as it would in a user's program: sleet's goes through
 * the GOT, a baseline's is direct, and a peer's address is loaded, as from a GOT. */
#define TIMED(name, call)                                                                        \
    static __attribute__((noinline, aligned(64))) int64_t name(const bench_generator *generator, \
                                                               void *state)                      \
    {                                                                                            \
        (void)generator;                                                                         \
        int64_t start = bench_cycles();                                                          \
        int64_t id = call(state);                                                                \
        int64_t cycles = bench_cycles() - start;                                                 \
        return id < 0 ? id : cycles;                                                             \
    }

TIMED(time_sleet, sleet_next)
TIMED(time_cas, bench_cas_next)
TIMED(time_cas_counter, bench_cas_counter_next)
TIMED(time_peer, generator->next)
TIMED(time_empty, bench_empty_next)

static timed_call *call_site_of(const bench_generator *generator)
{
    if (generator->library)
        return time_sleet;
    if (generator->next == bench_cas_next)
        return time_cas;
    if (generator->next == bench_cas_counter_next)
        return time_cas_counter;
    return generator->next == bench_empty_next ? time_empty : time_peer;
}

static int64_t cycles_in(int64_t ns)
{
    return (int64_t)((double)ns * bench_cycles_per_ns());
}

static void spin_until(int64_t cycles)
{
    while (bench_cycles() < cycles)
        continue;
}

/* Makes a call shortly before a tick ends. Returns when the next has surely begun, or the code. */
static int64_t call_before_edge(timed_call *call, const bench_generator *generator)
{
    int64_t tick = cycles_in(BENCH_MS_NS), margin = cycles_in(MARGIN_NS);
    int64_t left_ns = BENCH_MS_NS - bench_clock_ns(CLOCK_REALTIME) % BENCH_MS_NS;
    int64_t edge = bench_cycles() + cycles_in(left_ns);
    if (left_ns < 2 * MARGIN_NS)
        edge += tick;
    spin_until(edge - 2 * margin);
    int64_t code = call(generator, generator->state);
    while (edge - margin < bench_cycles()) /* the call was slow, or preempted */
        edge += tick;
    return code < 0 ? code : edge + margin;
}

static int64_t call_cold(const bench_generator *generator, const other_work *work, bool warm)
{
    timed_call *call = call_site_of(generator);
    void *state = generator->state;
    int64_t settling = cycles_in(SETTLING_NS);
    int64_t fresh = call_before_edge(call, generator);
    if (fresh < 0)
        return fresh;
    spin_until(fresh + cycles_in(work->idle_ns));
    for (size_t at = 0; at < work->bytes; at += 64)
        (void)work->memory[at];
    int code = warm ? sleet_warm(state) : 0;
    if (code < 0)
        return code;
    spin_until(bench_cycles() + settling);
    return call(generator, state);
}

static int64_t take_turn(const bench_player *player, const void *work)
{
    return call_cold(&player->generator, work, false);
}

static int64_t take_warmed_turn(const bench_player *player, const void *work)
{
    return call_cold(&player->generator, work, true);
}

/* The last shows the timer's own cost. */
static void add_players(bench_turns *turns)
{
    const bench_subject *ours = bench_subject_named("sleet");
    bench_turns_add(turns, ours, NULL, take_turn);
    bench_turns_add(turns, ours, "sleet_twin", take_turn);
    bench_turns_add(turns, ours, "sleet_warmed", take_warmed_turn);
    for (size_t i = 1; i < bench_given.subject_count; i++)
        if (bench_given.subjects[i].kind & (BENCH_SLEET | BENCH_MEMBER | BENCH_PEER))
            bench_turns_add(turns, &bench_given.subjects[i], NULL, take_turn);
    bench_turns_add(turns, bench_subject_named("cas"), NULL, take_turn);
    bench_turns_add(turns, bench_subject_named("cas_counter"), NULL, take_turn);
    bench_turns_add(turns, bench_subject_named("empty"), NULL, take_turn);
}

static void measure(bench_run *run, const void *argument)
{
    const bench_heat *heat = argument;
    other_work work = *(const other_work *)heat->details;
    size_t bytes = work.bytes;
    char *memory =
        mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        bench_fail(run, "out of memory");
        return;
    }
    /* Small pages on every host, so that the read presses on the TLB too. */
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    memset(memory, 1, bytes);

    work.memory = memory;
    bench_turns turns = {.context = &work};
    bench_turns_begin(&turns, heat);
    const bench_player *timer = &turns.players[turns.count - 1];
    if (bench_turns_run(&turns, run, BENCH_STANDARD)) {
        for (const bench_player *player = turns.players; player < timer; player++) {
            bench_count_for(run, player, "p50", player->p50_ns - timer->p50_ns);
            bench_count_for(run, player, "p90", player->p90_ns - timer->p50_ns);
        }
        bench_count_for(run, timer, "p50", timer->p50_ns);
        bench_count_for(run, timer, "p90", timer->p90_ns);
    }
    munmap(memory, bytes + 1);
}

void bench_add_cold(void)
{
    static const other_work works[] = {
        {"cold_0", .bytes = 0},
        {"cold_256", .bytes = 256 << 10},
        {"cold_1024", .bytes = 1024 << 10},
        {"cold_4096", .bytes = 4096 << 10},
        /* Here it is the host that empties the cache, if it will. */
        {"cold_idle", .idle_ns = BENCH_MS_NS * 9 / 10},
    };
    for (size_t i = 0; i < sizeof works / sizeof *works; i++)
        bench_add_heats(works[i].name, add_players, measure, &works[i]);
}
