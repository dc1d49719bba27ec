/* Makes the minting calls, and holds each to its contract. */
#ifndef SIMULATION_CALLS_H
#define SIMULATION_CALLS_H

#include "process.h"

typedef enum {
    CALL_NEXT,
    CALL_TRY_NEXT,
    CALL_NEXT_AFTER,
    CALL_NEXT_BATCH,
    CALL_NEXT_AT,
    CALL_TRY_NEXT_BATCH,
    CALL_TRY_NEXT_AT,
    CALL_STREAM_NEXT, /* this and all that follow are on a stream */
    CALL_STREAM_TRY_NEXT,
    CALL_STREAM_NEXT_BATCH,
    CALL_STREAM_TRY_NEXT_BATCH,
    CALL_STREAM_NEXT_AT,
    CALL_STREAM_NEXT_AFTER,
    CALL_KINDS
} call_kind;

typedef struct call {
    call_kind kind;
    bool after_shutdown;
    struct call *interrupted; /* set in a signal handler */
    int64_t start_ns;         /* in true time */
    int64_t waited_ns;
    int points;          /* since it last waited */
    bool is_reading;     /* a snapshot */
    uint64_t latch_word; /* when it last looked, or 0 */
    int64_t mark;        /* at that time */
    uint64_t stores;     /* to the copy that the word named, up to that time */
    bool is_torn;        /* the copy was written to while the call last read it */
    bool read_scale;
    int64_t borrowed_tick;
    int64_t lane_word;    /* of the thread's CPU, as it last loaded that */
    int64_t word_at_loan; /* the same, when it last went for a spare with its lane ahead of it */
} call;

/* On this thread's process's generator. These return the last ID, or the code. */
int64_t calls_make(call_kind kind);
int64_t calls_make_on(call_kind kind, uint64_t key); /* which only a stream call uses */
int64_t calls_make_any(void);

/* Mints in the middle of this thread's call, as far as the thread is warm. */
void calls_handle_signal(void);

/* Any ID of that time, as another generator might have minted. */
int64_t calls_draw_foreign_id(int64_t wall_ns);

/* What the thread does, which counts against its call. Only a load may lie outside one. */
void calls_count_point(void);
void calls_count_load(const uint64_t *word);
void calls_count_wait(int64_t ns);

#endif
