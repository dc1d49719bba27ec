/* What a thread has minted, on its way to the judge: a ring in shared memory, with one writer and
 * one reader.
 *
 * IDs that follow each other in sequence share one entry, a streak, so most cost their thread one
 * compare and one store. The newest streak grows in place. The ring is therefore whole after every
 * store, and a SIGKILL loses nothing that was recorded. */
#ifndef STRESS_TRAIL_H
#define STRESS_TRAIL_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "shape.h"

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

#endif
