/* How the harness checks the IDs that its threads mint. */
#ifndef STRESS_CHECK_H
#define STRESS_CHECK_H

#include <sleet.h>

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/ledger.h"

/* ---- shape.c --------------------------------------------------------------------------------- */

/* Takes IDs apart with the harness's own shifts, so that a fault in the library's packing cannot be
 * hidden by the same fault in its decoder. */

typedef struct {
    unsigned shift[SLEET_FIELD_SEQUENCE + 1]; /* by role; 0 and 0 for a field that is absent */
    unsigned bits[SLEET_FIELD_SEQUENCE + 1];
    int64_t epoch_ms;
    int64_t tick_ms;
} id_shape;

id_shape shape_of(const sleet_layout *layout);

static inline int64_t shape_field(const id_shape *shape, sleet_role role, int64_t id)
{
    return id >> shape->shift[role] & ((INT64_C(1) << shape->bits[role]) - 1);
}

/* A node is a datacenter and a machine as one number. */
static inline int64_t shape_node_from(const id_shape *shape, int64_t datacenter, int64_t machine)
{
    return datacenter << shape->bits[SLEET_FIELD_MACHINE] | machine;
}

static inline int64_t shape_node(const id_shape *shape, int64_t id)
{
    return shape_node_from(shape, shape_field(shape, SLEET_FIELD_DATACENTER, id),
                           shape_field(shape, SLEET_FIELD_MACHINE, id));
}

/* When the ID's tick starts. Stray bits above the time field count as time. */
int64_t shape_unix_ms(const id_shape *shape, int64_t id);

/* The ID's bits in the order time, node, sequence. In any layout, IDs that follow each other in
 * sequence have keys that follow each other. */
int64_t shape_key(const id_shape *shape, int64_t id);
int64_t shape_id(const id_shape *shape, int64_t key);

/* The lowest key of the tick that holds this time. */
int64_t shape_key_at(const id_shape *shape, int64_t unix_ms);

/* ---- trail.c --------------------------------------------------------------------------------- */

/* What a thread has minted, on its way to the judge: a ring in shared memory, with one writer and
 * one reader.
 *
 * IDs that follow each other in sequence share one entry, a streak, so most cost their thread one
 * compare and one store. The newest streak grows in place. The ring is therefore whole after every
 * store, and a SIGKILL loses nothing that was recorded. */

/* Two cache lines, because Intel's prefetcher fetches them in pairs. */
#define APART alignas(128)

/* IDs of one tick and one node. Times are Unix ms by the harness's own clock. */
typedef struct {
    int64_t first;
    int64_t last;
    int64_t asked_ms; /* before any of them was asked for; never falls along a trail */
    int64_t seen_ms;  /* after the first was returned */
    int64_t owner;    /* the first node that the generator should be using */
} streak;

typedef struct {
    APART _Atomic uint64_t begun; /* streaks; all but the newest are complete */
    _Atomic bool ended;           /* the newest is complete too */
    APART _Atomic uint64_t taken;
    APART streak *ring;
    uint64_t capacity; /* a power of two */
} trail;

typedef struct {
    trail *trail;
    streak *newest;
    int64_t awaited; /* the ID that would lengthen it, or -1 */
    int64_t step;
    int64_t sequence_mask;
    int64_t asked_ms;
} trail_writer;

trail_writer trail_writer_for(trail *target, const id_shape *shape);

/* Tells the time, between calls. A streak does not outlast its millisecond, so a generator whose
 * time stands still cannot hide behind an old reading. */
static inline void trail_ask(trail_writer *writer, int64_t now_ms)
{
    if (now_ms != writer->asked_ms)
        writer->awaited = -1;
    writer->asked_ms = now_ms;
}

static inline void trail_await_successor(trail_writer *writer, int64_t id)
{
    bool is_last = (id & writer->sequence_mask) == writer->sequence_mask;
    writer->awaited = is_last ? -1 : id + writer->step;
}

/* False if the ID needs trail_begin instead. */
static inline bool trail_lengthen(trail_writer *writer, int64_t id)
{
    if (id != writer->awaited)
        return false;
    writer->newest->last = id;
    trail_await_successor(writer, id);
    return true;
}

/* False, with nothing recorded, while the ring is full. */
bool trail_begin(trail_writer *writer, int64_t id, int64_t seen_ms, int64_t owner);

/* ---- The order of a stream ------------------------------------------------------------------- */

/* Checks that a stream's IDs rise, whichever thread or process asks.
 *
 * The stream's threads keep its highest ID in shared memory. Each reads that before a call, and
 * raises it afterwards. What it read had been returned before its call began, so its own ID must be
 * higher. A kill between a call and the raise only leaves that ID out of the comparison. */

typedef struct {
    int64_t count;
    int64_t id;      /* of the last fall, */
    int64_t earlier; /* and the ID that it should have exceeded */
} stream_falls;

/* After a call that gave the IDs from `first` to `last`. `earlier` is *high from before the call.
 */
static inline void stream_order_note(_Atomic int64_t *high, int64_t earlier, int64_t first,
                                     int64_t last, stream_falls *falls)
{
    if (first <= earlier)
        *falls = (stream_falls){falls->count + 1, first, earlier};
    while (earlier < last && !atomic_compare_exchange_weak(high, &earlier, last))
        continue;
}

/* ---- judge.c --------------------------------------------------------------------------------- */

/* Reads every thread's trail, and checks each ID's order, machine, time and uniqueness.
 *
 * An ID may be forgotten once nothing can repeat it. That is decided by the threads' own clock
 * readings, never by the IDs: every ID still to come was asked for at or after the horizon, so it
 * either bears a time above the horizon less the tolerance, or is a fault anyway. A stopped thread
 * holds the horizon back. When the backlog behind it reaches its limit, the judge leaves the other
 * trails to fill, and their threads wait. */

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
