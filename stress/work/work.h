/* The worker processes. */
#ifndef STRESS_WORK_H
#define STRESS_WORK_H

#include <limits.h>
#include <sys/types.h>

#include "check/check.h"
#include "common/histogram.h"
#include "settings.h"

/* ---- arena.c --------------------------------------------------------------------------------- */

/* The memory that the supervisor and all workers share. It holds no lock, since any worker may be
 * stopped or killed at any instruction. A seat is a place for one process; each process that fills
 * it is a life. */

/* All but the trail adds up over the seat's lives, and is read once they are over. */
typedef struct {
    trail trail;
    APART _Atomic int64_t stream_high; /* of the stream's threads that this one is the first of */
    APART int cpu;                     /* that it is pinned to, or -1 */
    int last_error;
    int64_t errors;
    int64_t refusals;     /* errors that the run expects */
    int64_t missed_calls; /* scheduled and never made */
    int64_t held_ns;      /* waiting for the judge */
    int64_t finished_ns;
    stream_falls falls;
    int64_t control_p99_ns;
    histogram latency;
} shared_thread;

typedef struct {
    /* From the supervisor, before a life starts. */
    APART uint64_t seed;
    int64_t machine; /* to ask for, or -1 for what the options say */

    /* From the supervisor, at any time. */
    _Atomic int64_t wall_offset_ns;
    _Atomic bool should_leave;
    _Atomic bool should_sprint; /* to mint flat out, so that a fault lands inside a call */
    _Atomic int fork_into;      /* a seat, or -1 */
    uint32_t doorbell;          /* a futex, whose value stays 0 */

    /* From the life that forked this one. */
    pid_t forked_pid;  /* negative errno if the fork failed */
    int64_t childs_id; /* the last ID of the process in between */
    _Atomic bool is_forked;

    /* From the life itself. */
    APART _Atomic int64_t ready_threads;
    _Atomic int64_t node; /* the first that it owns; -1 until it has opened */
    _Atomic bool is_sprinting;
    sleet_error failure;

    /* Over all lives. */
    int64_t refused_opens;
    int64_t steps_seen;
    int64_t migrations;
    _Atomic int64_t
        fork_faults; /* children that got a wrong answer from their parent's generator */
} shared_seat;

typedef struct {
    APART const stress_settings *settings; /* aligned, as the seats lie right behind */
    pid_t supervisor;
    int64_t to_wall_ns;       /* fixed at the start */
    _Atomic int64_t start_ns; /* 0 until all threads are ready */
    _Atomic int64_t end_ns;
    shared_seat *seats;
    shared_thread *threads; /* seat by seat */

    /* With `share`. The name is written once, by the first seat. It also keeps the rest, which is
     * the latest that any member has seen, away from the lines that minting reads. */
    char segment[PATH_MAX];
    _Atomic bool has_segment;
    _Atomic bool is_at_fence;
    _Atomic int64_t keeper_pid;
    _Atomic int64_t keeper_takeovers;
    _Atomic int64_t shared_steps_seen;
} shared_arena;

/* NULL, with errno set, on failure. */
shared_arena *arena_create(const stress_settings *settings);

/* Sleeps until the supervisor rings with a new order. A ring just before the sleep is missed, and
 * its order then waits for `longest_ns`. */
void arena_await_order(shared_seat *seat, int64_t longest_ns);
void arena_ring(shared_seat *seat);

/* Unix time by the harness's own clock. */
int64_t arena_unix_ms(const shared_arena *arena, int64_t stopwatch_reading_ns);

/* ---- minter.c: one thread, which asks for IDs and puts them on its trail --------------------- */

typedef struct {
    shared_arena *arena;
    shared_seat *seat;
    size_t index; /* among the threads of all seats */
    sleet *gen;
    uint64_t random;
    int64_t *ids; /* room for a batch */
} minter_task;

/* It ends its trail before it returns. `cpu` is the one that it is pinned to, or -1. */
void minter_run(const minter_task *task, int cpu);

/* The first node that IDs should bear: what was asked for, and only for `auto` what the generator
 * says. */
int64_t minter_owner(const stress_settings *settings, const shared_seat *seat, sleet *gen);

/* ---- worker.c: one life, which opens a generator, runs its threads and obeys its seat -------- */

/* What this process adds to the wall clock, or NULL. Set before it has threads. */
extern const _Atomic int64_t *worker_wall_offset_ns;

/* Call in a new child of the supervisor. On failure the seat says why. */
_Noreturn void worker_run(shared_arena *arena, int seat);

#endif
