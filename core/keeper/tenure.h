/* A generator's hold on its machine IDs, and the fence that follows from it.
 *
 * Uniqueness rests on this file's one rule: fence.mark is raised only to what the registry durably
 * holds, and fence.floor is at least the mark that the claim found. */
#ifndef SLEET_TENURE_H
#define SLEET_TENURE_H

#include "clock/snapshot.h"
#include "registry/claim.h"

typedef struct {
    sleet_registry *registry;
    sleet_fence fence; /* its refusal is SLEET_ELEASE while there is no claim */
    sleet_grant grant;
    int64_t asked_ms; /* the highest mark asked of the registry under this claim */
    uint64_t claims;
} sleet_tenure;

/* With no claim yet. No ID is minted at or below the tick of `floor_ms`. */
void sleet_tenure_init(sleet_tenure *tenure, sleet_registry *registry, int64_t floor_ms);

static inline bool sleet_tenure_is_held(const sleet_tenure *tenure)
{
    return tenure->fence.refusal == 0;
}

/* Makes a claim, the first or another. See sleet_registry_claim for `may_end`. */
int sleet_tenure_claim(sleet_tenure *tenure, bool *may_end, sleet_error *error);

/* Moves the mark to a window after `now_ns`. On failure the claim may be gone. */
int sleet_tenure_extend(sleet_tenure *tenure, int64_t now_ns, sleet_error *error);

/* Gives up any claim, and lowers the mark to `last_tick`, but not below the floor. */
void sleet_tenure_release(sleet_tenure *tenure, int64_t last_tick);

#endif
