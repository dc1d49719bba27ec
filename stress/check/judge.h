/* Reads every thread's trail, and checks each ID's order, machine, time and uniqueness.
 *
 * An ID may be forgotten once nothing can repeat it. That is decided by the threads' own clock
 * readings, never by the IDs: every ID still to come was asked for at or after the horizon, so it
 * either bears a time above the horizon less the tolerance, or is a fault anyway. A stopped thread
 * holds the horizon back. When the backlog behind it reaches its limit, the judge leaves the other
 * trails to fill, and their threads wait. */
#ifndef STRESS_JUDGE_H
#define STRESS_JUDGE_H

#include "common/ledger.h"
#include "trail.h"

typedef enum {
    FAULT_DUPLICATE,
    FAULT_ORDER,
    FAULT_MACHINE,
    FAULT_TIME,
    FAULT_UNCHECKED,
    FAULT_KINDS
} fault_kind;

enum { EXAMPLES_MAX = 5 };

typedef struct {
    int64_t id;
    uint32_t thread;
    uint32_t life;
    /* Order: the ID before it. Machine: the first node owned. Time: ms ahead, or behind if
     * negative. */
    int64_t detail;
    uint32_t other_thread; /* of a duplicate */
    uint32_t other_life;
} fault_example;

typedef struct {
    int64_t count; /* of IDs */
    int example_count;
    fault_example examples[EXAMPLES_MAX];
} fault_tally;

typedef struct {
    id_shape shape;
    int64_t machines;
    int64_t tolerance_ms;
    size_t backlog; /* in streaks */
} judge_rules;

typedef struct {
    trail *trail; /* NULL while no thread writes it */
    uint32_t life;
    int64_t horizon_ms;
    int64_t previous_id;
    /* These add up over all lives. */
    int64_t ids;
    int64_t longest_wait_ms;
} judged_thread;

typedef struct {
    judge_rules rules;
    void (*witness)(const streak *seen, void *context); /* told of every streak; may be NULL */
    void *witness_context;

    judged_thread *threads;
    size_t thread_count;
    ledger book;
    int64_t horizon_ms;
    int64_t settled_ms;

    int64_t ids;
    int64_t time_error_ms; /* the furthest that any ID lay outside its call */
    fault_tally faults[FAULT_KINDS];
} judge;

/* False if memory is short. */
bool judge_init(judge *self, judge_rules rules, size_t thread_count);
void judge_free(judge *self);

/* Empties a trail for a new life, which will ask for nothing before `now_ms`. */
void judge_admit(judge *self, size_t thread, trail *source, uint32_t life, int64_t now_ms);

/* Reads the rest of a trail whose writer is gone. */
void judge_dismiss(judge *self, size_t thread);

/* Reads what has arrived. True if trails are filling so fast that it should be called again at
 * once. */
bool judge_work(judge *self, int64_t now_ms);

/* After all threads are dismissed: checks what is left. */
void judge_finish(judge *self);

#endif
