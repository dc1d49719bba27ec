/* Cold calls, with all subjects taking turns. sleet's subjects warm each other's pages here, which
 * they do not in pairs.c. */
#include "measures.h"

#include "harness/cold_call.h"

static bench_call_site *call_site_of(const bench_generator *generator)
{
    if (generator->library)
        return bench_time_sleet;
    if (generator->next == bench_cas_next)
        return bench_time_cas;
    if (generator->next == bench_cas_counter_next)
        return bench_time_cas_counter;
    return generator->next == bench_empty_next ? bench_time_empty : bench_time_by_pointer;
}

static int64_t take_turn(const bench_player *player, const void *work)
{
    return bench_cold_turn(&player->generator, call_site_of(&player->generator), work, false);
}

static int64_t take_warmed_turn(const bench_player *player, const void *work)
{
    return bench_cold_turn(&player->generator, bench_time_sleet, work, true);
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
    bench_turns turns = {0};
    bench_turns_begin(&turns, heat);
    bench_time_cold(&turns, run, *(const bench_other_work *)heat->details);
}

void bench_add_cold(void)
{
    static const bench_other_work works[] = {
        {"cold_0", .bytes = 0},
        {"cold_256", .bytes = 256 << 10},
        {"cold_1024", .bytes = 1024 << 10},
        {"cold_4096", .bytes = 4096 << 10},
        /* Here it is the host that empties the cache, if it will. */
        {"cold_idle", .idle_ns = BENCH_MS_NS * 9 / 10},
    };
    for (size_t i = 0; i < sizeof works / sizeof *works; i++)
        bench_add_heats(works[i].family, add_players, measure, &works[i]);
}
