/* The measuring tools, on calls whose behaviour is known. Times have lower bounds alone, which no
 * load on the host can break. */
#include "support/support.h"

#include "harness/calls.h"
#include "harness/textbook.h"
#include "measures/measures.h"

#include <pthread.h>
#include <stdlib.h>

static bench_player *player_of(const bench_call *call)
{
    static bench_player player;
    player = (bench_player){.call = call};
    return &player;
}

static int64_t percentile(const bench_player *player, int64_t percent)
{
    return histogram_percentile(&player->cycles, percent * 10000);
}

TEST(a_median_lies_between_the_steps_of_a_coarse_counter)
{
    /* A call of 24 ns, by a counter that moves in steps of 10 ns. */
    bench_player *player = player_of(NULL);
    for (int i = 0; i < 10000; i++)
        bench_record(player, bench_cycles_in(i % 10 < 6 ? 20 : 30));
    if (bench_cycles_per_ns() < 1)
        skip();
    assert_in_range(percentile(player, 50), bench_cycles_in(22), bench_cycles_in(25));
}

static struct {
    int64_t calls;
    int64_t last_ms, last_given_ns, least_gap_ns;
} seen;

/* It takes 1,000,000 cycles in a fresh tick, and 0 otherwise. */
static int64_t time_watched(bench_generator generator, int64_t unix_ns)
{
    (void)generator;
    int64_t now_ms = stopwatch_wall_ns() / MILLISECOND;
    bool is_fresh = now_ms != seen.last_ms;
    if (seen.calls++ == 0 || unix_ns - seen.last_given_ns < seen.least_gap_ns)
        seen.least_gap_ns = unix_ns - seen.last_given_ns;
    seen.last_ms = now_ms;
    seen.last_given_ns = unix_ns;
    return is_fresh ? 1000000 : 0;
}

static const bench_call watched = {"watched", .time = time_watched};

static bench_player *take_turns(const bench_rules *rules, const bench_call *call, int turns)
{
    memset(&seen, 0, sizeof seen);
    bench_player *player = player_of(call);
    while (turns-- > 0)
        assert_true(rules->turn(rules, (bench_generator){0}, player) >= 0);
    return player;
}

TEST(every_cold_call_is_the_first_of_its_tick)
{
    bench_player *player = take_turns(&bench_cold_rules, &watched, 20);
    assert_int_equal(seen.calls, 40);
    assert_int_equal(histogram_count(&player->cycles), 20);
    assert_true(percentile(player, 1) > 900000);
}

TEST(a_gateway_gives_the_time_keeps_its_pace_and_enters_new_ticks)
{
    int64_t start_ns = stopwatch_wall_ns();
    bench_player *player = take_turns(&bench_gateway_rules, &watched, 1);
    assert_in_range(seen.last_given_ns, start_ns + 20 * MILLISECOND, stopwatch_wall_ns());
    assert_true(seen.least_gap_ns >= SECOND / BENCH_GATEWAY_PER_SECOND);
    assert_int_equal(histogram_count(&player->cycles), 400);
    assert_true(percentile(player, 99) > 900000);
}

static int64_t stall_once(bench_generator generator, int64_t unix_ns, int64_t calls)
{
    (void)generator, (void)unix_ns;
    if (seen.calls++ == 0)
        stopwatch_sleep(30 * MILLISECOND);
    return calls;
}

TEST(a_stall_counts_against_every_call_that_it_delays)
{
    bench_player *player = take_turns(&bench_tail_rules, &(bench_call){.repeat = stall_once}, 1);
    assert_true(percentile(player, 1) > bench_cycles_in(9 * MILLISECOND));
}

enum { THREADS = 4, SEQUENCE_BITS = 8, EACH = 5000 };

static void *mint(void *ids)
{
    static _Atomic int64_t word;
    for (size_t i = 0; i < EACH; i++)
        ((int64_t *)ids)[i] = bench_textbook_next(&word, SEQUENCE_BITS);
    return NULL;
}

/* A baseline that were fast by being wrong would make every ratio worthless. Here it meets its cap,
 * and must wait rather than run ahead of the clock. */
TEST(the_textbook_generator_gives_unique_rising_ids_with_the_true_time)
{
    static int64_t ids[THREADS][EACH];
    int64_t first_ms = stopwatch_wall_ns() / MILLISECOND - BENCH_TEXTBOOK_EPOCH_MS;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mint, ids[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int64_t last_ms = stopwatch_wall_ns() / MILLISECOND - BENCH_TEXTBOOK_EPOCH_MS;

    bool *taken = calloc((size_t)(last_ms + 1 - first_ms) << SEQUENCE_BITS, sizeof *taken);
    assert_non_null(taken);
    for (size_t thread = 0; thread < THREADS; thread++) {
        for (const int64_t *id = ids[thread]; id < ids[thread] + EACH; id++) {
            assert_true(id == ids[thread] || id[0] > id[-1]);
            assert_in_range(*id >> SEQUENCE_BITS, first_ms, last_ms);
            assert_false(taken[*id - (first_ms << SEQUENCE_BITS)]);
            taken[*id - (first_ms << SEQUENCE_BITS)] = true;
        }
    }
    free(taken);
}
