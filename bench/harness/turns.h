/* Subjects that take turns on one thread, in an order that is shuffled for each round.
 *
 * A host changes speed, and loses its caches to its neighbours, from one moment to the next. Timed
 * one after the other, two copies of the same code differ severalfold. Taking turns, all subjects
 * meet the same moments. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include "generator.h"

typedef struct bench_player bench_player;

/* Returns the cycles that its timed part took, or a negative code. */
typedef int64_t bench_turn(const bench_player *player, const void *context);

struct bench_player {
    bench_generator generator;
    bench_subject subject;
    bench_turn *turn;
    char extra[32]; /* options */
    int64_t *samples;
    double p50_ns, p90_ns;
};

typedef struct {
    bench_player players[BENCH_SUBJECTS_MAX + 8];
    size_t count;
    size_t rounds;
    const void *context;
} bench_turns;

/* Adds a player, under the subject's own name if `name` is NULL. */
bench_player *bench_turns_add(bench_turns *turns, const bench_subject *subject, const char *name,
                              bench_turn *turn);

/* Opens every player, takes turns for --duration, and fills in the percentiles. A call that waits
 * fails the run. False after bench_fail. */
bool bench_turns_run(bench_turns *turns, bench_run *run, bench_layout layout);

/* Reports the counter PLAYER.NAME. */
void bench_count_for(bench_run *run, const bench_player *player, const char *name, double value);

#endif
