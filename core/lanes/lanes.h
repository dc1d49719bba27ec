/* The lanes and the streams: a word for each CPU, and one for each stream.
 *
 * One word for all threads would have every core fight over its cache line. So each CPU has its
 * own, and the slots of a tick are shared out beforehand. A word holds the last ID minted on it,
 * which packs the tick and the slot. It only ever rises, by a locked compare-and-swap from any CPU.
 * A lane is a stream that the CPU's number picks, where a key picks the others. */
#ifndef SLEET_LANES_H
#define SLEET_LANES_H

#include <arch.h>
#include <sleet_inline.h>

#include "lanes/geometry.h"

/* No ID is any of these: tick 0 is never minted in. */
#define SLEET_WORD_FORKED UINT64_C(0)
#define SLEET_WORD_UNUSED UINT64_C(1)
#define SLEET_WORD_NO_LANE UINT64_MAX
#define SLEET_WORD_SEALED SLEET_WORD_NO_LANE /* no ID is above it, or one step on from it */

#define SLEET_NO_SLOT UINT64_MAX
#define SLEET_ANY_ID UINT64_MAX /* for the last ID, where others may still mint up to the mark */

/* The same line as SLEET_LINE_FORMAT, but its counts are nanoseconds since boot. */
enum { SLEET_LINE_FORMAT_KERNEL = 2 };

/* Every stream and every CPU has one, also a CPU with no lane. 128 bytes, as cores fetch cache
 * lines in pairs. */
typedef struct {
    _Alignas(128) sleet_stream line; /* all that the quick paths touch */
    uint64_t sub_id;                 /* of a CPU's lane */
    uint64_t checked_scale_ns; /* boot_ns of the scale by which this CPU's counter was seen right */
    uint64_t borrows;
    uint64_t waits;
    uint64_t spinning_until_ns; /* time since boot, while a waiter spins on this CPU */
} sleet_lane_state;

/* What belongs to no one CPU or stream. */
typedef struct {
    /* For threads on a CPU with no lane, and those that are ahead of their lane. With order=strict
     * it is the only word. */
    sleet_lane_state lane;
    _Alignas(128) uint64_t spares; /* a tick, and below it how many of its spares are taken */
    uint64_t contended_tick;       /* that a call waits for which has been passed over */
} sleet_shared_words;

/* One process's view of them. */
typedef struct {
    char *end; /* the lanes lie below, by CPU number, a page apart */
    uint32_t cpu_limit;
    uint32_t stream_count;
    uint64_t shape; /* of every line */
    sleet_geometry geometry;
    sleet_shared_words *shared;
    sleet_lane_state *streams;
} sleet_lanes;

/* `cpu` must be below cpu_limit. */
SLEET_INLINE sleet_lane_state *sleet_lane_of(const sleet_lanes *lanes, uint32_t cpu)
{
    return (sleet_lane_state *)(lanes->end - ((size_t)cpu + 1) * SLEET_PAGE);
}

/* The CPU's lane, or NULL if its threads mint on the shared word. */
SLEET_INLINE sleet_lane_state *sleet_lane_for(const sleet_lanes *lanes, uint32_t cpu)
{
    sleet_lane_state *lane =
        cpu < lanes->cpu_limit && !lanes->geometry.strict ? sleet_lane_of(lanes, cpu) : NULL;
    return lane && sleet_arch_load(&lane->line.word) != SLEET_WORD_NO_LANE ? lane : NULL;
}

static inline bool sleet_is_cpus_lane(const sleet_lanes *lanes, const sleet_lane_state *state)
{
    return (uintptr_t)lanes->end - (uintptr_t)state <= (size_t)lanes->cpu_limit * SLEET_PAGE;
}

/* All that have a word: the shared one, then the streams, then the CPUs. NULL past the last. */
sleet_lane_state *sleet_lanes_at(const sleet_lanes *lanes, uint32_t index);

/* Where a word starts a fresh tick. SLEET_NO_SLOT if it has to borrow, or if a stray write has
 * changed its sub-ID. */
uint64_t sleet_first_slot(const sleet_lanes *lanes, const sleet_lane_state *state);

/* The highest word: no ID that was returned before the call is larger. */
uint64_t sleet_lanes_last_id(const sleet_lanes *lanes);

/* Ends all minting on the words of a private segment, though other threads may be in the middle of
 * a call, and returns the highest ID that was on them. */
uint64_t sleet_lanes_seal(const sleet_lanes *lanes);

void sleet_lanes_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits);

/* Voids every tick scale, so that each word's next tick starts from the snapshot. */
void sleet_lanes_forget_scales(const sleet_lanes *lanes);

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
