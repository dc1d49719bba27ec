/* Getting machine IDs from a registry. */
#ifndef SLEET_CLAIM_H
#define SLEET_CLAIM_H

#include "registry/registry.h"

typedef struct {
    int64_t datacenter;
    int64_t machine; /* the first */
    int64_t mark_ms; /* as found */
    int64_t nonce;   /* of a shared claim, or 0 */
} sleet_grant;

typedef struct {
    const sleet_grant *former; /* or NULL. `auto` returns to it, unless another raised its mark */
    bool is_newcomer;          /* or else it has lost `former`, and does not fight back */
    int64_t now_ns;            /* in generator time */
    /* With `share`: gets each nonce before the store does. If its member is killed before it has
     * published the claim, the next one takes that up, and need not wait for its lease. */
    uint64_t *pending_nonce;
} sleet_claimant;

/* Claims what the options ask for. Never waits: on SLEET_EBUSY, *may_end says whether a dead
 * holder's lease, or a doubt, could be the cause. */
int sleet_registry_claim(sleet_registry *registry, const sleet_claimant *claimant,
                         sleet_grant *grant, bool *may_end, sleet_error *error);

/* Becomes one more holder of a shared grant, and sets its mark_ms. SLEET_ELEASE unless the registry
 * proves that the claim still stands, or SLEET_EBUSY while it is in doubt. Changes no record. */
int sleet_registry_join(sleet_registry *registry, sleet_grant *grant, sleet_error *error);

#endif
