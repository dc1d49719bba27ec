/* The keeper joins the clock and the registry, and publishes what they allow. It is a step
 * function: a thread of ours calls it (threads.h), or the user's through sleet_maintain.
 *
 * Its state lies in the segment, and changes only as a whole, by compare-and-swap (state.h). So it
 * is safe for any members to step at once, or to wake from any stop. Naming one of them the keeper
 * (takeover.h) only saves the others the work. */
#ifndef SLEET_KEEPER_H
#define SLEET_KEEPER_H

#include "registry/claim.h"
#include "segment/segment.h"

/* One member's own part. */
typedef struct {
    sleet_segment *segment;
    const sleet_lanes *lanes;
    sleet_registry *registry;

    uint64_t held;        /* the number of the claim that its store holds, or 0 */
    bool saw_loss;        /* its own store has told it that the last claim is gone */
    bool holds_locks;     /* holding is a lock that ends with the process, and no lease */
    int64_t next_step_ns; /* in time since boot */
} sleet_keeper;

/* Starts the clock of a new segment, in which no ID is minted at or below the tick of `floor_ms`.
 */
void sleet_keeper_start(sleet_keeper *keeper, int64_t floor_ms);

/* Does what is due, and returns the nanoseconds until more is. One thread at a time. */
int64_t sleet_keeper_step(sleet_keeper *keeper);

/* A step's second half, given what sleet_keeper_attend has just returned. */
int64_t sleet_keeper_work(sleet_keeper *keeper, bool keeps);

/* A step for the clock alone, if a whole one is overdue: that may be waiting for the registry. Any
 * thread. */
int64_t sleet_keeper_stand_in(const sleet_keeper *keeper);

/* The time between a keeper's steps. */
int64_t sleet_keeper_round_ns(const sleet_keeper *keeper);

#endif
