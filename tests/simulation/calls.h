/* Makes the four minting calls, and holds each to its contract. */
#ifndef SIMULATION_CALLS_H
#define SIMULATION_CALLS_H

#include "process.h"

typedef enum { CALL_NEXT, CALL_TRY_NEXT, CALL_NEXT_AFTER, CALL_NEXT_BATCH, CALL_KINDS } call_kind;

typedef struct call {
    call_kind kind;
    struct call *interrupted; /* set in a signal handler */
    int64_t start_ns;         /* in true time */
    int64_t waited_ns;
    int points; /* since it last waited */
    int snapshots_read;
    int64_t mark; /* of the last of those */
    int64_t borrowed_tick;
    int64_t lane_word; /* of the thread's CPU, if it has loaded that since the last snapshot */
} call;

/* On this thread's process's generator. These return the last ID, or the code. */
int64_t calls_make(call_kind kind);
int64_t calls_make_any(void);

/* Mints in the middle of this thread's call, if the thread is warm. */
void calls_handle_signal(void);

/* Any ID of that time, as another generator might have minted. */
int64_t calls_draw_foreign_id(int64_t wall_ns);

/* What the thread does, which counts against its call, if it is in one. */
void calls_count_point(void);
void calls_count_load(const uint64_t *word);
void calls_count_wait(int64_t ns);

#endif
