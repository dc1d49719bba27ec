/* Generator time: the wall clock, with its steps back smoothed out.
 *
 * Following the wall clock as it is would stall minting for as long as any step back. So generator
 * time runs on time since boot, and the keeper steers it towards the wall clock: back by running a
 * tenth slow, forward by a jump. IDs must rise, so a jump cannot be undone: a large one is made
 * only once the wall clock has kept to its new time for a while. */
#ifndef SLEET_TIMELINE_H
#define SLEET_TIMELINE_H

#include "base/common.h"

/* Generator time from one instant on. It needs no keeper to stay right. */
typedef struct {
    int64_t boot_ns;
    int64_t time_ns; /* Unix time at boot_ns */
    int64_t lead_ns; /* over the wall clock, still to be worked off */
} sleet_time_map;

SLEET_INLINE int64_t sleet_time_map_at(const sleet_time_map *map, int64_t boot_ns)
{
    int64_t elapsed = sleet_max(boot_ns - map->boot_ns, 0);
    return map->time_ns + elapsed - sleet_min(map->lead_ns, elapsed / 10);
}

/* A lead that a person should hear of: working it off would take ten minutes. */
#define SLEET_FAR_AHEAD_NS (60 * SLEET_SECOND_NS)

typedef enum { SLEET_RUNNING, SLEET_WALL_BEHIND, SLEET_WALL_AHEAD } sleet_stall;

typedef struct {
    sleet_time_map map;
    int64_t max_skew_ns;
    int64_t end_ms;          /* the layout's */
    int64_t behind_since_ns; /* when a step forward that is not yet followed was seen, or 0 */
    uint64_t stall;          /* a sleet_stall */
    int64_t now_ns;  /* generator time at the last look; it stands while the wall clock is behind */
    int64_t wall_ns; /* the wall clock at the last look */
    uint64_t steps_back;
    uint64_t steps_forward;
} sleet_timeline;

void sleet_timeline_start(sleet_timeline *timeline, int64_t max_skew_ns, int64_t end_ms);

/* How long the step forward to wall_ns must last before it is followed; INT64_MAX for never. */
int64_t sleet_timeline_patience_ns(const sleet_timeline *timeline);

/* Looks at the kernel's clocks, and sets a new map from now. Returns the wall clock's step since
 * the last look, or 0. */
int64_t sleet_timeline_follow(sleet_timeline *timeline);

/* Ends SLEET_WALL_AHEAD by jumping to the wall clock. */
void sleet_timeline_accept_step(sleet_timeline *timeline);

#endif
