#include "turns.h"

#include "samples.h"
#include "team.h"
#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS_MAX = 1 << 15 };

bench_player *bench_turns_add(bench_turns *turns, const bench_subject *subject, const char *name,
                              bench_turn *turn)
{
    bench_player *player = &turns->players[turns->count++];
    *player = (bench_player){.subject = *subject, .turn = turn};
    if (name)
        snprintf(player->subject.name, sizeof player->subject.name, "%s", name);
    return player;
}

static int64_t take_turns(const bench_worker *worker)
{
    bench_turns *turns = worker->context;
    bench_player *order[sizeof turns->players / sizeof *turns->players];
    size_t count = turns->count;
    for (size_t i = 0; i < count; i++)
        order[i] = &turns->players[i];
    unsigned seed = 1;
    do {
        for (size_t left = count; left > 0; left--) {
            size_t drawn = (size_t)rand_r(&seed) % left;
            bench_player *player = order[drawn];
            order[drawn] = order[left - 1];
            order[left - 1] = player;
            int64_t cycles = player->turn(player, turns->context);
            if (cycles < 0)
                return cycles;
            player->samples[turns->rounds] = cycles;
        }
    } while (++turns->rounds < ROUNDS_MAX && bench_now_ns() < worker->end_ns);
    return 0;
}

static bool open_player(bench_player *player, bench_run *run, bench_layout layout)
{
    if (!bench_generator_open(&player->generator, run, &player->subject, layout, player->extra))
        return false;
    player->samples = bench_samples_allocate(ROUNDS_MAX);
    if (player->samples)
        return true;
    bench_fail(run, "out of memory");
    bench_generator_close(&player->generator);
    return false;
}

static void summarize(bench_player *player, size_t rounds)
{
    bench_samples_sort(player->samples, rounds);
    player->p50_ns = bench_smooth_percentile(player->samples, rounds, 50) / bench_cycles_per_ns();
    player->p90_ns = bench_smooth_percentile(player->samples, rounds, 90) / bench_cycles_per_ns();
}

static uint64_t count_waits(bench_turns *turns)
{
    uint64_t waits = 0;
    for (size_t i = 0; i < turns->count; i++)
        waits += bench_generator_waits(&turns->players[i].generator);
    return waits;
}

static bool play(bench_turns *turns, bench_run *run)
{
    uint64_t waits = count_waits(turns);
    bench_outcome outcome;
    if (!bench_team_run(run, &turns->players[0].generator, 1, take_turns, turns, &outcome))
        return false;
    if (!bench_check_waits(run, count_waits(turns) - waits))
        return false;
    for (size_t i = 0; i < turns->count; i++)
        summarize(&turns->players[i], turns->rounds);
    bench_count(run, "rounds", (double)turns->rounds);
    return true;
}

bool bench_turns_run(bench_turns *turns, bench_run *run, bench_layout layout)
{
    /* The first comes last, so that its label is the run's. */
    size_t closed = turns->count;
    while (closed > 0 && open_player(&turns->players[closed - 1], run, layout))
        closed--;
    bool played = closed == 0 && play(turns, run);
    for (size_t i = closed; i < turns->count; i++) {
        bench_generator_close(&turns->players[i].generator);
        free(turns->players[i].samples);
    }
    return played;
}

void bench_count_for(bench_run *run, const bench_player *player, const char *name, double value)
{
    char both[96];
    snprintf(both, sizeof both, "%s.%s", player->subject.name, name);
    bench_count(run, both, value);
}
