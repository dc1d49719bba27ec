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
    const void *details; /* for `turn` */
    bool guest;          /* only another CPU has a lane */
    int64_t *samples;
    double p50_ns, p90_ns;
};

typedef struct {
    bench_player players[BENCH_SUBJECTS_MAX + 8];
    size_t count;
    size_t rounds;
    const void *context;
    int64_t rest_ns; /* the thread sleeps this long before each round */
} bench_turns;

/* Adds a player, under the subject's own name if `name` is NULL. */
bench_player *bench_turns_add(bench_turns *turns, const bench_subject *subject, const char *name,
                              bench_turn *turn);

/* A process's fifth generator finds its threads' caches by a slower way. So the library's players
 * are split into heats of four: the first player is in each, and so are all the other subjects. */
typedef struct {
    void (*add_players)(bench_turns *turns);
    const void *details;
    size_t number;
} bench_heat;

/* Registers FAMILY/all/threads:1/heat:N for each heat. `measure` is given its bench_heat. */
void bench_add_heats(const char *family, void (*add_players)(bench_turns *turns),
                     bench_function *measure, const void *details);

/* Adds the players of this heat. */
void bench_turns_begin(bench_turns *turns, const bench_heat *heat);

/* Opens every player, takes turns for --duration, and fills in the percentiles. A call that waits
 * fails the run. False after bench_fail. */
bool bench_turns_run(bench_turns *turns, bench_run *run, bench_layout layout);

enum { BENCH_WARM_CALLS = 4096, BENCH_WARM_UP_CALLS = 64 };

/* A turn of BENCH_WARM_CALLS warm calls. */
int64_t bench_warm_turn(const bench_generator *generator, bench_loop *loop);

/* Runs such turns on the wide layout, and reports each player's ns_per_id. */
void bench_time_warm(bench_turns *turns, bench_run *run);

/* Reports the counter PLAYER.NAME. */
void bench_count_for(bench_run *run, const bench_player *player, const char *name, double value);

#endif
