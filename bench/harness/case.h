/* One benchmark. Each run of it opens a generator of its own, and closes it again. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "calls.h"
#include "common/arguments.h"
#include "common/histogram.h"
#include "common/scratch.h"
#include "common/team.h"
#include "shim.h"

/* ---- What the command line says -------------------------------------------------------------- */

enum { BENCH_PROCESSES_MAX = 15 };

typedef struct {
    int64_t duration_ns;
    int64_t limit_ns;  /* of the summary */
    int64_t processes; /* the most that a figure of the summary is taken from */
    char options[CLI_OPTIONS_SIZE];
    char scratch[PATH_MAX];
    int cpus[CPUS_MAX]; /* one of each core first */
    int64_t cpu_count;
} bench_settings;

/* Filled once, before any benchmark is registered. */
extern bench_settings bench_given;

/* The next of 1, 2, 4 and so on up to all CPUs, and then 0. */
unsigned bench_more_threads(unsigned threads);

/* ---- Cases ----------------------------------------------------------------------------------- */

typedef struct bench_case bench_case;

struct bench_case {
    const char *family;
    void (*measure)(bench_run *run, const bench_case *self, bench_generator generator);
    const void *details; /* for `measure` */
    const char *options; /* after the user's; or NULL */
    bool wide;           /* so many sequence bits that no call waits for the next tick */
    bool may_wait;       /* otherwise a run in which any call waited fails */
    unsigned threads;
    const bench_call *call;
};

/* Registers a copy of `pattern` as FAMILY/CALL/threads:N, unless the host has too few CPUs. */
void bench_add_case(bench_case pattern, const bench_call *call);

/* Opens a generator by sleet_open or sleet_inspect, with the options of this case and the user. */
sleet *bench_open(sleet *(*open)(const char *options, sleet_error *error), const bench_case *self,
                  sleet_error *error);

typedef struct {
    bench_generator generator;
    unsigned index;
    int64_t end_ns; /* by the stopwatch: --duration after the common start */
    void *context;
} bench_worker;

/* Returns how many IDs it minted, or the generator's negative code. */
typedef int64_t bench_work(const bench_worker *worker);

/* Runs `work` in pinned threads that start together, on the first of the CPUs. Returns their IDs a
 * second, or -1 after bench_fail. */
double bench_run_workers(bench_run *run, bench_generator generator, unsigned threads,
                         bench_work *work, void *context);

/* ---- turns.c --------------------------------------------------------------------------------- */

/* Calls that take turns on one thread, in an order that is shuffled for each round.
 *
 * A host changes speed, and loses its caches to its neighbours, from one moment to the next. Timed
 * one after the other, two copies of the same code differ severalfold. Taking turns, all meet the
 * same moments. A run has one sleet call only, since two would warm each other's pages. */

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
