/* What the keeper hands the minting threads: the clock and the fence, fixed once published. */
#ifndef SLEET_SNAPSHOT_H
#define SLEET_SNAPSHOT_H

#include "clock/calibration.h"
#include "clock/grace.h"
#include "clock/timeline.h"

/* IDs may be minted where floor < tick <= mark. */
typedef struct {
    int64_t floor;
    int64_t mark;      /* never falls */
    int64_t last_tick; /* of the layout, or before the registry's cut-over */
    uint64_t node;     /* the datacenter and the first machine ID, in their places */
    int refusal;       /* if not 0, no tick may be minted in, and this is why */
    bool failing;      /* the last try at extending the mark failed */
} sleet_fence;

typedef struct {
    _Alignas(128) sleet_scale scale;
    sleet_course course;
    sleet_fence fence;
} sleet_snapshot;

/* Snapshots come from batches, and a full batch is reused after one grace period. */
typedef struct {
    struct sleet_batch *batches; /* all of them */
    struct sleet_batch *filling;
    size_t filled;
    bool in_grace;
    sleet_grace grace;
} sleet_snapshot_pool;

/* Makes a copy of `snapshot` the one that *current points to. Never waits. False, with the old one
 * left in place, if memory is out. One thread at a time. */
bool sleet_snapshot_publish(sleet_snapshot_pool *pool, const sleet_snapshot **current,
                            const sleet_snapshot *snapshot);

/* Once no thread can be reading. Safe in a child that was forked in the middle of publishing. */
void sleet_snapshot_pool_free(sleet_snapshot_pool *pool);

#endif
