/* What a keeper works on: the segment's state, which all members share, and each member's own. */
#ifndef SLEET_STATE_H
#define SLEET_STATE_H

#include "registry/claim.h"
#include "segment/segment.h"

/* How an action ended. Callers of the library see only the codes that opening and minting give. */
typedef enum {
    SLEET_DONE,
    SLEET_MARK_WRITTEN, /* but not confirmed for minting: the floor has yet to pass */
    /* From here on, the time that they took counts against open_timeout. */
    SLEET_TOO_SLOW,   /* the mark was written, but this and the last write took half a window */
    SLEET_NO_COPY,    /* of the latch is free, so the state could not be changed */
    SLEET_LEASE_RUNS, /* perhaps a dead holder's, or a doubt does: opening waits for its end */
    /* From here on, they are counted and their message is published. */
    SLEET_ID_TAKEN,
    SLEET_REGISTRY_FAILED,
    SLEET_CLAIM_LOST /* to another, to a change of layout, or as the segment was put back */
} sleet_keeper_outcome;

typedef enum {
    SLEET_OPEN,
    SLEET_FIRST_CALL, /* a forked child's, which only joins: it may not wait for a disk */
    SLEET_REFUSED,    /* opening has failed */
    SLEET_OPENING,
    SLEET_OPENING_ALONE /* no other member was alive, and it has held no claim yet */
} sleet_standing;

/* One member's own part. No other member needs any of it. */
typedef struct {
    sleet_segment *segment;
    const sleet_lanes *lanes;
    sleet_registry *registry;
    bool holds_locks; /* holding is a lock that ends with the process, and no lease */

    sleet_standing standing;
    int64_t patience_ns; /* what is left of open_timeout */
    uint64_t held;       /* the number of the claim that its store holds, or 0 */
    uint64_t node;       /* that claim's machine ID, as in the fence */

    int64_t next_round_ns;        /* in time since boot */
    size_t row;                   /* of keeper.c's table, at which this round goes on */
    sleet_keeper_outcome outcome; /* of the round's last action that asked the registry or failed */
    sleet_error failure;          /* its message */
} sleet_keeper;

/* The shared state changes only as a whole, by compare-and-swap:
 *
 *     sleet_draft draft = {0};
 *     while (sleet_state_edit(keeper, &draft))
 *         ...change draft.state, or leave... */
typedef struct {
    sleet_keeper_state state;
    bool published;
    sleet_keeper_outcome outcome; /* SLEET_NO_COPY if it gave up, else SLEET_DONE */
    sleet_snapshot before;
    uint64_t word; /* the latch's */
    bool was_read;
    int misses;
} sleet_draft;

#define SLEET_NO_COPY_MESSAGE                                                                     \
    "members that were stopped while writing to the segment hold up all others: let them go on, " \
    "or end them"

bool sleet_state_edit(const sleet_keeper *keeper, sleet_draft *draft);
void sleet_state_read(const sleet_keeper *keeper, sleet_keeper_state *state);

/* Makes the message the statistics' last_error, in every member. */
void sleet_state_report(const sleet_keeper *keeper, const char *message);

/* Whether the segment's claim stands, and this member's store holds it. */
static inline bool sleet_keeper_holds(const sleet_keeper *keeper, const sleet_keeper_state *state)
{
    return state->has_claim && state->claims == keeper->held;
}

static inline bool sleet_keeper_keeps(const sleet_keeper *keeper, const sleet_keeper_state *state)
{
    return state->keeper == keeper->segment->member;
}

/* Shared, a round is short enough for a takeover to fit into the three quarters of a window that
 * are left. */
static inline int64_t sleet_keeper_round_ns(const sleet_keeper *keeper)
{
    return sleet_min(100 * SLEET_MS_NS,
                     keeper->registry->window_ns / (keeper->segment->path ? 12 : 4));
}

static inline const sleet_layout *sleet_keeper_layout(const sleet_keeper *keeper)
{
    return &keeper->registry->options->layout;
}

static inline int64_t sleet_keeper_tick_at(const sleet_keeper *keeper, int64_t unix_ns)
{
    return sleet_layout_tick_at(sleet_keeper_layout(keeper), unix_ns / SLEET_MS_NS);
}

/* 0 once the tick is over. */
static inline int64_t sleet_keeper_ns_to_end_of(const sleet_keeper *keeper, int64_t tick,
                                                int64_t now_ns)
{
    int64_t ms =
        sleet_layout_tick_start_ms(sleet_keeper_layout(keeper), tick + 1) - now_ns / SLEET_MS_NS;
    return ms > 0 ? sleet_min(ms, INT64_MAX / SLEET_MS_NS - 1) * SLEET_MS_NS - now_ns % SLEET_MS_NS
                  : 0;
}

/* The last tick that this member may not use: a shared floor knows nothing of its `after`. */
static inline int64_t sleet_keeper_own_floor(const sleet_keeper *keeper,
                                             const sleet_keeper_state *state)
{
    const sleet_layout *layout = sleet_keeper_layout(keeper);
    int64_t after = keeper->registry->options->after >> layout->shift[SLEET_FIELD_TIME];
    return sleet_min(sleet_max(state->snapshot.fence.floor, after), layout->last_tick);
}

#endif
