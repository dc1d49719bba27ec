/* Calls that take turns on one thread, in an order that is shuffled for each round.
 *
 * A host changes speed, and loses its caches to its neighbours, from one moment to the next. Timed
 * one after the other, two copies of the same code differ severalfold. Taking turns, all meet the
 * same moments. A run has one sleet call only, since two would warm each other's pages. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include "case.h"
#include "common/histogram.h"

enum { BENCH_MEMORY_SIZE = 1 << 20 };

typedef struct {
    const char *name;
    const bench_call *call;
    bool has_neighbour; /* during its turns, a thread on another CPU calls sleet_next flat out */
    uint64_t random;
    histogram cycles;
} bench_player;

typedef struct bench_rules bench_rules;

/* The details of a bench_case that bench_take_turns measures. */
struct bench_rules {
    /* Records what it times in player->cycles. Returns a call's negative code, or else any. */
    int64_t (*turn)(const bench_rules *rules, bench_generator generator, bench_player *player);
    size_t bytes;      /* that the thread reads before each call */
    int64_t period_ns; /* of calls on a schedule */
    int64_t rest_ns;   /* the thread sleeps this long before each round */
    bool reads_clock;  /* it calls clock_gettime last, as a program that stamps its events does */
    int64_t calls;     /* in one record, if more than 1; the control then reads the counter */
    bool keeps_timer;  /* otherwise a single call's figures are less the control's median */
    double percents[4];
};

/* Reports the counters sleet.pN, textbook.pN and control.pN, in ns. In a case with two threads,
 * sleet has a neighbour, and alone.pN, the same call with none, takes the textbook's place. */
void bench_take_turns(bench_run *run, const bench_case *self, bench_generator generator);

/* Reads up to BENCH_MEMORY_SIZE, which pushes other data out of the CPU's caches. */
void bench_read_memory(size_t bytes);

/* Records a time in cycles, unless it is a call's negative code, and returns it. */
int64_t bench_record(bench_player *player, int64_t cycles);

#endif
