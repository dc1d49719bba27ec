/* What a keeper works on: the segment's state, which all members share, and each member's own. */
#ifndef SLEET_STATE_H
#define SLEET_STATE_H

#include "registry/claim.h"
#include "segment/segment.h"

/* keeper.c has the table that leads to each. */
typedef enum {
    SLEET_RESUME,
    SLEET_LET_GO,
    SLEET_JOIN,
    SLEET_TAKE_OVER,
    SLEET_CLAIM,
    SLEET_EXTEND,
    SLEET_UPDATE_CLOCK,
    SLEET_WAIT
} sleet_action;

/* How an action ended. Callers of the library see only the codes that opening and minting give. */
typedef enum {
    SLEET_DONE,
    SLEET_MARK_WRITTEN, /* but not confirmed for minting: the floor has yet to pass */
    SLEET_HOLD_GONE,    /* this member's lock or connection; the claim may still stand */
    SLEET_NO_COPY,      /* of the latch is free, so the state could not be changed */
    /* From here on, they are counted and their message is kept. */
    SLEET_ID_TAKEN,
    SLEET_REGISTRY_FAILED,
    /* From here on, they end the claim. */
    SLEET_CLAIM_LOST,
    SLEET_ROLLED_BACK, /* the registry has a mark that the segment never asked for */
    SLEET_LAYOUT_CHANGED
} sleet_keeper_outcome;

/* A forked child's first call only joins: it may not wait for a disk. */
typedef enum { SLEET_OPEN, SLEET_OPENING, SLEET_FIRST_CALL } sleet_phase;

/* One member's own part. No other member needs any of it. */
typedef struct {
    sleet_segment *segment;
    const sleet_lanes *lanes;
    sleet_registry *registry;
    bool holds_locks; /* holding is a lock that ends with the process, and no lease */

    sleet_phase phase;
    bool is_newcomer; /* it opened with no other member alive, and has had no claim yet */
    uint64_t held;    /* the number of the claim that its store holds, or 0 */
    uint64_t node;    /* that claim's machine ID, as in the fence */

    /* A round is a run of actions, up to a wait. */
    int64_t next_round_ns; /* in time since boot */
    unsigned char tries[SLEET_WAIT];
    sleet_keeper_outcome outcome; /* of the round's last action on the registry */
    sleet_error failure;          /* its message */
    bool may_end;                 /* with SLEET_ID_TAKEN: see sleet_registry_claim */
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

#endif
