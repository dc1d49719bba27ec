/* Simulated threads and simulated time. Each is a coroutine; the one that is due first runs. */
#ifndef SIMULATION_TASKS_H
#define SIMULATION_TASKS_H

#include <setjmp.h>
#include <ucontext.h>

#include "api/generator.h"

extern _Thread_local struct sleet_cache sleet_caches_1[SLEET_STATIC_CACHES];

typedef struct task {
    int number;
    struct process *process; /* NULL for the director, which no fault touches */
    uint32_t cpu;
    bool pinned;
    struct call *call;     /* the innermost minting call under way */
    struct life *warm_for; /* the generator that it last minted from */
    int64_t last_id;
    int64_t counted_tick, used_in_tick; /* the last tick that it has had IDs of, and how many */
    void *context;                      /* for `run` */
    bool is_napping;
    uint64_t rests; /* see task_note_rest */
    int points;     /* outside minting calls, since the last rest */
    int64_t stall_end_ns;
    void *specific; /* its thread-specific data */

    /* For tasks.c alone. */
    void (*run)(void);
    int64_t due_ns;
    bool started, ended;
    struct task *joiner;
    char *stack;
    ucontext_t start;
    sigjmp_buf resume;
    char caches[sizeof sleet_caches_1];
} task;

/* True time since the run began. No clock that the library can read shows it. */
extern int64_t tasks_now_ns;
#define LONG_AGO_NS (INT64_MIN / 2)

extern task *this_task;

task *task_start(struct process *process, uint32_t cpu, void (*run)(void));

/* Gives the real thread to the tasks for good. */
_Noreturn void tasks_run(void);

/* Lets the others run for `ns`, or until task_wake. */
void task_sleep(int64_t ns);
void task_wake(task *sleeper);
void task_join(task *other);

/* This thread begins a call or a sleep of the library's: what it read before is old now. */
void task_note_rest(void);

/* These two may hit the calling task, which runs on until it calls task_heed. */
void tasks_kill(const struct process *process);
void tasks_freeze(const struct process *process, int64_t ns);
void task_heed(void);

/* Time passes, and counts towards no task's sleep. */
void tasks_suspend(int64_t ns);

#endif
