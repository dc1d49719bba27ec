/* A segment's hold on its machine IDs, and the fence that follows from it.
 *
 * Uniqueness rests on this file's one rule: fence.mark is raised only to what the registry durably
 * holds under the segment's present claim, and fence.floor is at least the mark that the claim
 * found. A loss of the claim is published as soon as it is seen. */
#ifndef SLEET_LEASE_H
#define SLEET_LEASE_H

#include "keeper/keeper.h"

/* Has this member's store hold the segment's claim, and no former one. SLEET_ELEASE if there is
 * none, or the registry does not prove that it stands. Writes nothing to the registry. */
int sleet_lease_join(sleet_keeper *keeper, sleet_error *error);

/* Makes a claim, the first or another, unless another member does. See sleet_registry_claim. */
int sleet_lease_claim(sleet_keeper *keeper, bool *may_end, sleet_error *error);

/* Joins, and moves the mark to a window after `now_ns`. Notes any failure in the state. */
int sleet_lease_extend(sleet_keeper *keeper, int64_t now_ns, sleet_error *error);

/* Gives up this member's hold. A private generator's mark is lowered to the last tick that it
 * minted in, but not below the floor. */
void sleet_lease_release(sleet_keeper *keeper);

#endif
