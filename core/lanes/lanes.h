/* The lanes and the streams: a word for each CPU, and one for each stream. advance.c has the rule
 * by which a word advances.
 *
 * One word for all threads would have every core fight over its cache line. So each CPU has its
 * own, and the slots of a tick are shared out beforehand. A word holds the last ID minted on its
 * lane, which packs the tick and the slot, and it only ever rises.
 *
 * A stream is a lane that belongs to a key. Any CPU may advance it, so it always takes the locked
 * compare-and-swap. */
#ifndef SLEET_LANES_H
#define SLEET_LANES_H

#include <arch.h>

#include "lanes/geometry.h"

/* No ID is any of these: tick 0 is never minted in. */
#define SLEET_WORD_FORKED UINT64_C(0)
#define SLEET_WORD_UNUSED UINT64_C(1)
#define SLEET_WORD_NO_LANE UINT64_MAX
#define SLEET_WORD_SEALED SLEET_WORD_NO_LANE /* no ID is above it, or one step on from it */

#define SLEET_NO_SLOT UINT64_MAX
#define SLEET_ANY_ID UINT64_MAX /* for the last ID, where others may still mint up to the mark */

/* From a CPU's counter straight to its lane's first ID of a tick. See tick_scale.h. */
typedef struct {
    uint64_t limit; /* the lane's first ID in the tick of the mark */
    uint64_t tick;
    uint64_t count;           /* at the start of `tick` */
    uint64_t span;            /* it holds for so many counts from there */
    uint64_t ticks_per_count; /* times 2^64 */
    union {
        uint64_t counts_per_ms; /* of a CPU's lane */
        uint64_t shape;         /* of a stream: see sleet_inline.h */
    };
    uint64_t checksum; /* of the others */
} sleet_tick_scale;

/* Every stream and every CPU has one, also a CPU with no lane. 128 bytes, as cores fetch cache
 * lines in pairs. */
typedef struct {
    /* The one cache line that the quick paths touch. */
    _Alignas(128) uint64_t word;
    sleet_tick_scale scale;

    uint64_t sub_id;
    uint64_t checked_scale_ns; /* boot_ns of the scale by which this CPU's counter was seen right */
    uint64_t borrows;
    uint64_t waits;
    uint64_t spinning_until_ns; /* time since boot, while a waiter spins on this CPU */
} sleet_lane_state;
_Static_assert(offsetof(sleet_lane_state, sub_id) == 64, "word and scale fill one cache line");

/* What belongs to no one CPU. These words always take the locked compare-and-swap. */
typedef struct {
    /* For order=strict, for guests, for threads that are ahead of their lane, and as the only
     * stream where there are no others. */
    sleet_lane_state lane;
    _Alignas(128) uint64_t spares; /* a tick, and below it how many of its spares are taken */
    uint64_t contended_tick;       /* that a call waits for which has been passed over */
} sleet_shared_words;

/* Which word a call advances, and how. */
typedef enum { SLEET_BY_RSEQ, SLEET_BY_CAS, SLEET_BY_SHARED_WORD, SLEET_COMMITS } sleet_commit;

/* One process's view of them. */
typedef struct {
    char *first;     /* CPU 0's state */
    uint32_t stride; /* bytes from one CPU's to the next */
    int32_t rseq_area;
    sleet_geometry geometry;
    uint32_t cpu_limit;
    sleet_commit commit;
    sleet_shared_words *shared;

    sleet_lane_state *streams; /* the shared word's, if no stream has a block of its own */
    uint32_t stream_count;     /* of those that have one. They follow the CPUs' blocks */
    uint64_t stream_shape;
} sleet_lanes;

/* `cpu` must be below cpu_limit. */
SLEET_INLINE sleet_lane_state *sleet_lane_of(const sleet_lanes *lanes, uint32_t cpu)
{
    return (sleet_lane_state *)(lanes->first + (size_t)cpu * lanes->stride);
}

/* Where a CPU's lane starts a fresh tick. SLEET_NO_SLOT if a stray write has changed its sub-ID. */
static inline uint64_t sleet_lane_first_slot(const sleet_lanes *lanes, const sleet_lane_state *lane)
{
    uint64_t sub_id = lane->sub_id;
    return sub_id < lanes->geometry.lanes - lanes->stream_count ? sub_id * lanes->geometry.block
                                                                : SLEET_NO_SLOT;
}

SLEET_INLINE uint64_t *sleet_word_of(const sleet_lanes *lanes, sleet_commit commit,
                                     sleet_lane_state *lane)
{
    return commit == SLEET_BY_SHARED_WORD ? &lanes->shared->lane.word : &lane->word;
}

/* The one step that hands out IDs: raises `cpu`'s word from `before` to `id`, or fails. */
SLEET_INLINE bool sleet_commit_id(const sleet_lanes *lanes, sleet_commit commit, uint32_t cpu,
                                  uint64_t *word, uint64_t before, uint64_t id)
{
    return commit == SLEET_BY_RSEQ ? sleet_arch_rseq_cas(lanes->rseq_area, cpu, word, before, id)
                                   : sleet_arch_cas(word, before, id);
}

/* The highest word: no ID that was returned before the call is larger. */
uint64_t sleet_lanes_last_id(const sleet_lanes *lanes);

/* Ends all minting on the words of a private segment, though other threads may be in the middle of
 * a call, and returns the highest ID that was on them. It has to leave out lanes that take rseq. */
uint64_t sleet_lanes_seal(const sleet_lanes *lanes);

void sleet_lanes_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits);

/* Voids every tick scale, so that each CPU's and each stream's next tick starts from the snapshot.
 */
void sleet_lanes_forget_scales(const sleet_lanes *lanes);

#endif
