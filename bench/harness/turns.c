#include "turns.h"

#include "cpus.h"
#include "samples.h"
#include "team.h"
#include "timer.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS_MAX = 1 << 15, OTHERS_IN_HEAT = 3, HEATS_MAX = 128 };

bench_player *bench_turns_add(bench_turns *turns, const bench_subject *subject, const char *name,
                              bench_turn *turn)
{
    bench_player *player = &turns->players[turns->count++];
    *player = (bench_player){.subject = *subject, .turn = turn};
    if (name)
        snprintf(player->subject.name, sizeof player->subject.name, "%s", name);
    return player;
}

/* Returns how many heats there are. */
static size_t select_heat(bench_turns *turns, size_t number)
{
    size_t kept = 1, others = 0;
    for (size_t i = 1; i < turns->count; i++)
        if (!(turns->players[i].subject.kind & BENCH_LIBRARY) ||
            others++ / OTHERS_IN_HEAT == number)
            turns->players[kept++] = turns->players[i];
    turns->count = kept;
    return (others + OTHERS_IN_HEAT - 1) / OTHERS_IN_HEAT;
}

void bench_turns_begin(bench_turns *turns, const bench_heat *heat)
{
    heat->add_players(turns);
    select_heat(turns, heat->number);
}

void bench_add_heats(const char *family, void (*add_players)(bench_turns *turns),
                     bench_function *measure, const void *details)
{
    static bench_heat heats[HEATS_MAX];
    static size_t used;
    bench_turns turns = {0};
    add_players(&turns);
    for (size_t number = 0, count = select_heat(&turns, 0); number < count; number++) {
        if (used == HEATS_MAX)
            errx(2, "there are too many subjects for %s", family);
        heats[used] = (bench_heat){add_players, details, number};
        char name[96];
        snprintf(name, sizeof name, "%s/all/threads:1/heat:%zu", family, number + 1);
        bench_register(name, BENCH_ONCE, measure, &heats[used++]);
    }
}

static int64_t take_turns(const bench_worker *worker)
{
    bench_turns *turns = worker->context;
    bench_player *order[sizeof turns->players / sizeof *turns->players];
    size_t count = turns->count;
    for (size_t i = 0; i < count; i++)
        order[i] = &turns->players[i];
    unsigned seed = (unsigned)getpid(); /* so that short runs do not all favour one player */
    do {
        if (turns->rest_ns)
            bench_sleep_ns(turns->rest_ns);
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
    char extra[32] = "";
    if (player->guest)
        snprintf(extra, sizeof extra, "cpus=%u", bench_cpu(1));
    if (!bench_generator_open(&player->generator, run, &player->subject, layout, extra))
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

int64_t bench_warm_turn(const bench_generator *generator, bench_loop *loop)
{
    int64_t id = loop(generator, BENCH_WARM_UP_CALLS);
    int64_t start = bench_cycles();
    if (id >= 0)
        id = loop(generator, BENCH_WARM_CALLS);
    return id < 0 ? id : bench_cycles() - start;
}

void bench_time_warm(bench_turns *turns, bench_run *run)
{
    if (!bench_turns_run(turns, run, BENCH_WIDE))
        return;
    for (const bench_player *player = turns->players; player < turns->players + turns->count;
         player++)
        bench_count_for(run, player, "ns_per_id", player->p50_ns / BENCH_WARM_CALLS);
}

void bench_count_for(bench_run *run, const bench_player *player, const char *name, double value)
{
    char both[96];
    snprintf(both, sizeof both, "%s.%s", player->subject.name, name);
    bench_count(run, both, value);
}
