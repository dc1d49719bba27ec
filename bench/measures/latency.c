/* How long a call takes: in a tight loop, with cold caches, in an order gateway and on a schedule.
 */
#include "measures.h"

#include "harness/calls.h"

enum {
    WARM_UP_CALLS = 64,
    MARGIN_NS = 15000,  /* for a generator's clock to differ from the wall clock */
    SETTLING_NS = 1000, /* for loads and prefetches that are under way to land */
    TICKS_A_TURN = 20   /* of calls on a schedule */
};

static int64_t warm_turn(const bench_rules *rules, bench_generator generator, bench_player *player)
{
    int64_t unix_ns = stopwatch_wall_ns() - MILLISECOND; /* in the past, as an event's time is */
    int64_t id = player->call->repeat(generator, unix_ns, WARM_UP_CALLS);
    int64_t start = bench_cycles();
    if (id >= 0)
        id = player->call->repeat(generator, unix_ns + WARM_UP_CALLS, rules->calls);
    return bench_record(player, id < 0 ? id : bench_cycles() - start);
}

/* Makes a call shortly before a tick ends. Returns when the next has surely begun, or the code. */
static int64_t call_before_edge(const bench_call *call, bench_generator generator)
{
    int64_t tick = bench_cycles_in(MILLISECOND), margin = bench_cycles_in(MARGIN_NS);
    int64_t left_ns = MILLISECOND - stopwatch_wall_ns() % MILLISECOND;
    int64_t edge = bench_cycles() + bench_cycles_in(left_ns);
    if (left_ns < 2 * MARGIN_NS)
        edge += tick;
    bench_spin_until(edge - 2 * margin);
    int64_t code = call->time(generator, 0);
    while (edge - margin < bench_cycles()) /* the call was slow, or preempted */
        edge += tick;
    return code < 0 ? code : edge + margin;
}

/* A call just before a tick ends, a read of some memory, and the call that is timed. Thanks to the
 * first call, a player gains nothing from code that it shares with the one before it. The two lie
 * close, so that it is the read that empties the cache, and not the host. */
static int64_t cold_turn(const bench_rules *rules, bench_generator generator, bench_player *player)
{
    int64_t settling = bench_cycles_in(SETTLING_NS);
    int64_t fresh = rules->rest_ns ? 0 : call_before_edge(player->call, generator);
    if (fresh < 0)
        return fresh;
    bench_spin_until(fresh);
    bench_read_memory(rules->bytes);
    if (rules->reads_clock)
        stopwatch_wall_ns();
    bench_spin_until(bench_cycles() + settling);
    return bench_record(player, player->call->time(generator, 0));
}

/* An order gateway handles a message, polls the clock until the next is due, and mints. A turn has
 * many ticks, so that as many of its calls enter a new tick as in a real one. The first tick's
 * calls follow another player's turn, and are not recorded. */
static int64_t gateway_turn(const bench_rules *rules, bench_generator generator,
                            bench_player *player)
{
    int64_t each_tick = MILLISECOND / rules->period_ns, now_ns = stopwatch_wall_ns(), cycles = 0;
    for (int64_t i = -each_tick; i < TICKS_A_TURN * each_tick && cycles >= 0; i++) {
        int64_t last_ns = now_ns;
        bench_read_memory(rules->bytes);
        do
            now_ns = stopwatch_wall_ns();
        while (now_ns >= last_ns && now_ns < last_ns + rules->period_ns);
        cycles = player->call->time(generator, now_ns);
        if (i >= 0)
            bench_record(player, cycles);
    }
    return cycles;
}

/* A loop that times calls back to back sees a stall once. Here each call is timed from when it was
 * due, so a stall counts against every call that it delays. */
static int64_t tail_turn(const bench_rules *rules, bench_generator generator, bench_player *player)
{
    int64_t period = bench_cycles_in(rules->period_ns), due = bench_cycles(), id = 0;
    for (int64_t i = 0; i < TICKS_A_TURN * MILLISECOND / rules->period_ns && id >= 0; i++) {
        due += period;
        bench_spin_until(due);
        id = player->call->repeat(generator, 0, 1);
        bench_record(player, bench_cycles() - due);
    }
    return id;
}

static const bench_rules warm_rules = {warm_turn, .calls = 4096, .percents = {50}};
const bench_rules bench_cold_rules = {cold_turn, BENCH_MEMORY_SIZE, .percents = {50, 90}};
static const bench_rules clock_rules = {cold_turn, BENCH_MEMORY_SIZE, .reads_clock = true,
                                        .percents = {50, 90}};
static const bench_rules quiet_rules = {cold_turn, BENCH_MEMORY_SIZE, .rest_ns = SECOND,
                                        .percents = {50}};
const bench_rules bench_gateway_rules = {gateway_turn, 512 << 10, SECOND / BENCH_GATEWAY_PER_SECOND,
                                         .percents = {50, 99}};
/* Slower, to stay within stream 0's own block even on a host with hundreds of CPUs. */
static const bench_rules neighbour_rules = {gateway_turn, 512 << 10, SECOND / 5000,
                                            .percents = {50, 99}};
const bench_rules bench_tail_rules = {tail_turn, .period_ns = SECOND / BENCH_TAIL_PER_SECOND,
                                      .keeps_timer = true, .percents = {50, 99, 99.9, 100}};

static bench_case turns(const char *family, const bench_rules *rules)
{
    return (bench_case){family, bench_take_turns, rules, .threads = 1};
}

void bench_add_latency(void)
{
    bench_case warm = turns("warm", &warm_rules), tail = turns("tail", &bench_tail_rules);
    bench_case gateway = turns("gateway", &bench_gateway_rules);
    bench_case neighbour = turns("neighbour", &neighbour_rules);
    /* Catching up after a long stall would run into the standard layout's cap. */
    warm.wide = tail.wide = true;
    gateway.may_wait = tail.may_wait = neighbour.may_wait = true;
    neighbour.threads = 2;

    const bench_call *calls[] = {&bench_next, &bench_next_at, &bench_next_library, &bench_stream,
                                 &bench_stream_library};
    for (size_t i = 0; i < sizeof calls / sizeof(void *); i++) {
        bench_add_case(warm, calls[i]);
        bench_add_case(gateway, calls[i]);
        if (calls[i] != &bench_next_at) /* a cold caller has no time to give */
            bench_add_case(turns("cold", &bench_cold_rules), calls[i]);
    }
    bench_add_case(turns("cold_clock", &clock_rules), &bench_next);
    bench_add_case(turns("quiet", &quiet_rules), &bench_next);
    bench_add_case(neighbour, &bench_stream);
    bench_add_case(tail, &bench_next);
}
