#include "case.h"

#include "calls.h"
#include "common/random.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OURS, THEIRS, CONTROL, PLAYERS };
enum { REST, MINT, LEAVE }; /* orders to the neighbour */

typedef struct {
    const bench_rules *rules;
    bench_player players[PLAYERS];
    _Alignas(128) atomic_int order;
} match;

static _Alignas(4096) char memory[BENCH_MEMORY_SIZE];

void bench_read_memory(size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        (void)((volatile char *)memory)[at];
}

/* Some counters move in steps of 10 ns, and a median would move with them. Spread evenly over one
 * such step, the records give a median that lies between two steps as the true one does. */
int64_t bench_record(bench_player *player, int64_t cycles)
{
    int64_t half_step = bench_cycles_in(5);
    int64_t spread = cycles - half_step + random_below(&player->random, 2 * half_step + 1);
    if (cycles >= 0)
        histogram_record(&player->cycles, spread > 0 ? spread : 0);
    return cycles;
}

/* It spins while it rests, so that the host is as busy in every turn. */
static int64_t be_neighbour(const match *self, sleet *gen)
{
    int64_t id = 0;
    for (int order; id >= 0 && (order = self->order) != LEAVE;)
        id = order == MINT ? sleet_next(gen) : 0;
    return id < 0 ? id : 0;
}

static int64_t play_round(match *self, bench_generator generator, uint64_t *random)
{
    bench_player *waiting[PLAYERS] = {self->players, self->players + 1, self->players + 2};
    if (self->rules->rest_ns)
        stopwatch_sleep(self->rules->rest_ns);
    int64_t code = 0;
    for (int left = PLAYERS; left > 0 && code >= 0; left--) {
        int64_t drawn = random_below(random, left);
        bench_player *player = waiting[drawn];
        waiting[drawn] = waiting[left - 1];
        self->order = player->has_neighbour ? MINT : REST;
        code = self->rules->turn(self->rules, generator, player);
    }
    return code < 0 ? code : 0;
}

static int64_t play(const bench_worker *worker)
{
    match *self = worker->context;
    if (worker->index > 0)
        return be_neighbour(self, worker->generator.gen);
    uint64_t random = (uint64_t)getpid() << 32; /* so that short runs favour no player */
    int64_t code;
    do
        code = play_round(self, worker->generator, &random);
    while (code == 0 && stopwatch_ns() < worker->end_ns);
    self->order = LEAVE;
    return code;
}

static double percentile(const bench_player *player, double percent)
{
    return (double)histogram_percentile(&player->cycles, (int64_t)(percent * 10 * 1000));
}

static void report(bench_run *run, const match *self)
{
    const bench_rules *rules = self->rules;
    const bench_player *control = &self->players[CONTROL];
    double timer = rules->calls || rules->keeps_timer ? 0 : percentile(control, 50);
    double cycles_per_ns = bench_cycles_per_ns() * (double)(rules->calls ? rules->calls : 1);
    for (const bench_player *player = self->players; player <= control; player++) {
        for (size_t i = 0; i < 4 && rules->percents[i] > 0; i++) {
            char name[32];
            snprintf(name, sizeof name, "%s.p%g", player->name, rules->percents[i]);
            double cycles = percentile(player, rules->percents[i]);
            bench_count(run, name, (cycles - (player == control ? 0 : timer)) / cycles_per_ns);
        }
    }
    bench_count(run, "samples", (double)histogram_count(&control->cycles));
}

void bench_take_turns(bench_run *run, const bench_case *self, bench_generator generator)
{
    /* Small pages on every host, so that the read presses on the TLB too. */
    madvise(memory, sizeof memory, MADV_NOHUGEPAGE);
    memset(memory, 1, sizeof memory);

    const bench_rules *rules = self->details;
    bool has_neighbour = self->threads > 1;
    match played = {
        rules,
        .players[OURS] = {"sleet", self->call, .has_neighbour = has_neighbour},
        .players[THEIRS] = {has_neighbour ? "alone" : "textbook",
                            .call = has_neighbour ? self->call : &bench_textbook},
        .players[CONTROL] = {"control", .call = rules->calls ? &bench_counter : &bench_empty},
    };
    if (bench_run_workers(run, generator, self->threads, play, &played) >= 0)
        report(run, &played);
}
