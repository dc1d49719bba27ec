#include "cold_call.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MARGIN_NS = 15000, /* for a subject's clock to differ from the wall clock */
    SETTLING_NS = 1000 /* for loads and prefetches that are under way to land */
};

BENCH_CALL_SITE(bench_time_sleet, sleet_next(state))
BENCH_CALL_SITE(bench_time_cas, bench_cas_next(state))
BENCH_CALL_SITE(bench_time_cas_counter, bench_cas_counter_next(state))
BENCH_CALL_SITE(bench_time_by_pointer, generator->next(state))
BENCH_CALL_SITE(bench_time_empty, bench_empty_next(state))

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
static int64_t call_before_edge(bench_call_site *call, const bench_generator *generator)
{
    int64_t tick = cycles_in(BENCH_MS_NS), margin = cycles_in(MARGIN_NS);
    int64_t left_ns = BENCH_MS_NS - bench_clock_ns(CLOCK_REALTIME) % BENCH_MS_NS;
    int64_t edge = bench_cycles() + cycles_in(left_ns);
    if (left_ns < 2 * MARGIN_NS)
        edge += tick;
    spin_until(edge - 2 * margin);
    int64_t code = call(generator, generator->state, generator->stream);
    while (edge - margin < bench_cycles()) /* the call was slow, or preempted */
        edge += tick;
    return code < 0 ? code : edge + margin;
}

int64_t bench_cold_turn(const bench_generator *generator, bench_call_site *site,
                        const bench_other_work *work, bool warm)
{
    /* Copied now: to read them later would warm a page that a baseline's word may lie on. */
    const bench_other_work own = *work;
    void *state = generator->state;
    sleet_stream *stream = generator->stream;
    int64_t settling = cycles_in(SETTLING_NS);
    int64_t fresh = own.quiet_ns ? 0 : call_before_edge(site, generator);
    if (fresh < 0)
        return fresh;
    spin_until(fresh + cycles_in(own.idle_ns));
    for (size_t at = 0; at < own.bytes; at += 64)
        (void)own.memory[at];
    if (own.reads_clock)
        bench_clock_ns(CLOCK_REALTIME);
    int code = warm ? sleet_warm(state) : 0;
    if (code < 0)
        return code;
    spin_until(bench_cycles() + settling);
    return site(generator, state, stream);
}

void bench_time_cold(bench_turns *turns, bench_run *run, bench_other_work work)
{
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
    turns->context = &work;
    turns->rest_ns = work.quiet_ns;
    const bench_player *timer = &turns->players[turns->count - 1];
    if (bench_turns_run(turns, run, BENCH_STANDARD)) {
        for (const bench_player *player = turns->players; player < timer; player++) {
            bench_count_for(run, player, "p50", player->p50_ns - timer->p50_ns);
            bench_count_for(run, player, "p90", player->p90_ns - timer->p50_ns);
        }
        bench_count_for(run, timer, "p50", timer->p50_ns);
        bench_count_for(run, timer, "p90", timer->p90_ns);
    }
    turns->context = NULL;
    munmap(memory, bytes + 1);
}
