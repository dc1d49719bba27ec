/* The keeper's actions on the registry. Each leaves a failure's message in keeper->failure.
 *
 * Uniqueness rests on one rule: fence.mark is raised only to what the registry durably holds under
 * the segment's present claim, and fence.floor is at least the mark that the claim found. */
#ifndef SLEET_KEEPER_CLAIM_H
#define SLEET_KEEPER_CLAIM_H

#include "keeper/state.h"

/* Has this member's store hold the segment's claim, if the registry proves that it stands. */
sleet_keeper_outcome sleet_keeper_join(sleet_keeper *keeper, const sleet_keeper_state *state);

/* Gives the segment a new claim, with no tick open yet, unless another member is first. */
sleet_keeper_outcome sleet_keeper_claim(sleet_keeper *keeper, const sleet_keeper_state *state,
                                        int64_t now_ns);

/* Moves the mark to a window after `now_ns`: note the request, write durably, confirm. */
sleet_keeper_outcome sleet_keeper_extend(sleet_keeper *keeper, int64_t now_ns);

/* `mark_ms` is as for a store's `release`. */
void sleet_keeper_let_go(sleet_keeper *keeper, int64_t mark_ms);

/* The tick of `last_id`, but not below the floor. See sleet_keeper_leave. */
int64_t sleet_keeper_closing_mark(const sleet_keeper *keeper, uint64_t last_id);

#endif
