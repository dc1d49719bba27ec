/* What the rows of keeper.c's table do. */
#ifndef SLEET_ACTIONS_H
#define SLEET_ACTIONS_H

#include "keeper/state.h"

/* What one step decides from. */
typedef struct {
    sleet_keeper_state state;
    /* Its timeline, followed to this instant but not published: a step forward is published only
     * after the extension that covers it. */
    sleet_timeline now;
    int64_t minting_ns; /* the time that minting has at this instant */
    bool keeps;         /* this member is the keeper */
    bool holds;         /* as sleet_keeper_holds */
} sleet_look;

typedef sleet_keeper_outcome sleet_action(sleet_keeper *keeper, const sleet_look *look);

/* ---- claim.c: each leaves a failure's message in keeper->failure ------------------------------
 */

/* Has this member's store hold the segment's claim, if the registry proves that it stands. */
sleet_action sleet_keeper_join;

/* Gives the segment a new claim, with no tick open yet, unless another member is first. */
sleet_action sleet_keeper_claim;

/* Moves the mark to a window from now: note the request, write durably, confirm. */
sleet_action sleet_keeper_extend;

/* The mark is lowered to `last_id`, unless that is SLEET_ANY_ID. */
void sleet_keeper_let_go(sleet_keeper *keeper, uint64_t last_id);

/* ---- clock.c --------------------------------------------------------------------------------- */

/* In a draft: starts the clock of a new segment, or updates that of one with no other member. */
void sleet_keeper_resume_clock(const sleet_keeper *keeper, sleet_keeper_state *state);

/* Does nothing unless this member keeps. */
sleet_keeper_outcome sleet_keeper_update_clock(const sleet_keeper *keeper);

/* The same if a round is overdue, as one may be that waits for the registry. Any thread. Returns
 * the nanoseconds until it is worth calling again. */
int64_t sleet_keeper_update_clock_if_late(const sleet_keeper *keeper);

/* ---- refusal.c: why opening has failed --------------------------------------------------------
 */

/* The layout has ended, or the floor or `after` lies too far ahead. */
sleet_action sleet_keeper_refuse_wait;

/* The registry has failed, or open_timeout is over. */
sleet_action sleet_keeper_give_up;

#endif
