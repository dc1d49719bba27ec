/* The rule by which a lane's word advances. */
#ifndef SLEET_ADVANCE_H
#define SLEET_ADVANCE_H

#include "lanes/lanes.h"

/* IDs may be minted where floor < tick <= mark. */
typedef struct {
    int64_t floor;
    int64_t since;     /* the tick of the claim: a caller's time counts as this at least */
    int64_t mark;      /* never falls */
    int64_t last_tick; /* of the layout, or before the registry's cut-over */
    uint64_t node;     /* the datacenter and the first machine ID, in their places */
    int32_t refusal;   /* if not 0, no tick may be minted in, and this is why */
    int32_t failing;   /* 1 if the last try at extending the mark failed */
} sleet_fence;

/* Slots of one block. */
typedef struct {
    /* What the caller asks for. The ticks of `tick` and `above` must have been reached: by the
     * clock, or by an ID of this generator. */
    uint64_t tick; /* or a later one; above the floor. Set to the one that was tried last */
    uint64_t above;
    uint64_t count; /* at most; set to how many it got */
    uint64_t ahead; /* so many more may be taken in the tick of `above`; set to how many were */
    bool may_borrow;
    uint32_t cpu;
    sleet_lane_state *stream; /* or NULL for the lane of `cpu` */

    uint64_t base; /* the ID of the tick's slot 0 */
    uint64_t slot;
    uint64_t last;           /* the ID of the last of `count` */
    sleet_lane_state *state; /* whose word they were taken from */
} sleet_run;

typedef enum {
    SLEET_TAKEN,
    SLEET_TICK_FULL,
    SLEET_MUST_BORROW,
    SLEET_FENCE_STALE, /* a word is past the mark: there is a newer mark, a seal, or damage */
    SLEET_LANES_FORKED
} sleet_outcome;

/* Never waits. */
sleet_outcome sleet_lanes_take(const sleet_lanes *lanes, const sleet_fence *fence, sleet_run *run);

#endif
