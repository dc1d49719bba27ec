/* Every ID and every claim of a run: checks uniqueness, the fence and the time that IDs bear.
 *
 * Floors and marks come from the simulated disk, never from what the library believes. */
#ifndef SIMULATION_LEDGER_H
#define SIMULATION_LEDGER_H

#include "base/common.h"
#include "process.h"

/* Of one machine ID. */
typedef struct claim {
    const lineage *lineage; /* NULL for a clone's */
    int64_t machine;
    int64_t floor_ms;   /* the mark that it found */
    int64_t written_ms; /* the highest that it has written */
    int64_t mark_ms;    /* the highest that it has made durable */
    int64_t opened_ms;  /* the highest that its segment has published */
    int number;         /* in the order in which claims first changed a copy; 0 until then */
    bool is_shared;
    int64_t made_ns;

    /* Of the claims by other segments in its directory, the one that had the highest mark when this
     * one was made. */
    const struct claim *neighbour;
    int64_t neighbour_mark_ms;
    struct claim *earlier;
} claim;

claim *ledger_add_claim(life *holder, int64_t machine, int64_t floor_ms);

/* A copy of the record has this mark, if only in the page cache. */
void ledger_note_write(claim *writer, int64_t mark_ms);

/* The mark that a power cut would now leave. `writer` made it so, or is NULL. */
void ledger_set_durable_mark(int64_t machine, int64_t mark_ms, claim *writer);

/* An assumption of the guarantees has failed: the record was lost or rolled back, or two writes
 * raced with no lock between them. Two segments may then repeat each other's IDs, up to the highest
 * mark that has been written so far and no further. */
void ledger_excuse(int64_t machine);

/* Fails unless one claim of the writer's segment covers every tick after that of `from_id`, up to
 * that of `to_id`. `what` has opened those ticks. */
void ledger_check_span(const life *writer, int64_t from_id, int64_t to_id, const char *what);

/* The same for a snapshot that is being published. */
void ledger_enter_fence(const life *writer, int64_t from_id, int64_t to_id);

/* At the instant when the ID is returned. */
void ledger_enter(const life *minter, int64_t id);

/* For the first and the last ID of a call that began at `start_ns` and has just returned.
 * `earlier` is the highest that its generator had returned by then, or 0. */
void punctuality_check(int64_t earlier, int64_t first, int64_t last, int64_t start_ns);

#endif
