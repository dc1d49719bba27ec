/* The segment: all that minting needs, in one block of memory with no pointers in it. Processes of
 * different releases may meet at one, so a release that changes anything here, or in the types
 * used, has a new version. */
#ifndef SLEET_FORMAT_H
#define SLEET_FORMAT_H

#include "base/system_clock.h"
#include "clock/calibration.h"
#include "clock/timeline.h"
#include "lanes/lanes.h"
#include "segment/latch.h"

#define SLEET_SEGMENT_MAGIC "sleetseg"
enum { SLEET_SEGMENT_VERSION = 3 };
#define SLEET_MEMBERS_MAX (UINT64_C(1) << 48)

/* What minting threads read: the start of the latch's value. */
typedef struct {
    sleet_counter_scale scale;
    sleet_time_map map;
    sleet_fence fence;
} sleet_snapshot;

/* The latch's value. It is all that a keeper knows, so any member can go on from it. */
typedef struct {
    sleet_snapshot snapshot;
    sleet_calibration calibration;
    sleet_timeline timeline; /* its map's boot_ns is the keeper's heartbeat; 0 in a new segment */

    uint64_t claims;    /* made so far, which is also the number of the last */
    uint64_t has_claim; /* 1 until that one is seen to be lost */
    int64_t datacenter;
    int64_t machine;
    int64_t nonce;
    int64_t found_ms; /* the mark that the claim found */
    int64_t asked_ms; /* the highest that has been found in the registry, or asked of it */
    int64_t next_extension_ns;
    int64_t extension_took_ns; /* by the last one; or by one that was overdue at a takeover */

    uint64_t keeper;  /* its number as a member, or 0 */
    uint64_t keepers; /* how often one has begun to keep */
    int64_t keeping_since_ns;
    int64_t keeper_pid;
    char keeper_host[64];

    uint64_t registry_errors;
    char last_error[256];
} sleet_keeper_state;

static inline bool sleet_state_is_started(const sleet_keeper_state *state)
{
    return state->timeline.map.boot_ns != 0;
}

/* Generator time now, in Unix nanoseconds. */
static inline int64_t sleet_state_now_ns(const sleet_keeper_state *state)
{
    return sleet_time_map_at(&state->timeline.map, sleet_boot_ns());
}

/* Single words that help recovery. A nonce from here counts only once the registry has confirmed
 * it. */
typedef struct {
    uint64_t registry_address; /* its hash: see neighbours.h */
    uint64_t first_after_step; /* see members.c */
    uint64_t pending_nonce;    /* of a claim that is being made */
} sleet_segment_hints;

/* Written before the segment gets its name, and never again. */
typedef struct {
    char magic[8]; /* every version keeps these two where they are */
    uint32_t version;

    uint32_t uses_counter;
    uint32_t cpu_limit;
    uint32_t lane_count;
    uint32_t stream_count;

    /* The rest is 0 in a private segment. */
    uint64_t device;
    uint64_t inode;
    char boot_id[40];
    char boot_offset[40]; /* of its members' time namespace */
    /* Release 0.3 takes bytes 144 to 895 for a neighbour's key, whatever the version. They hold
     * none, so it passes the segment over, and never reads the rest. */
    char options[1148]; /* those that members must agree on */
    char key[752];      /* whose members they are: the registry, the layout, the machine IDs */
} sleet_segment_header;

typedef struct {
    sleet_segment_header header;
    uint64_t members; /* how many have ever joined */
    sleet_segment_hints hints;
    sleet_shared_words shared;
    sleet_latch latch;
    sleet_lane_state streams[];
} sleet_segment_start;

/* After the streams comes a table of lane_count sleet_lane, by sub-ID. The segment ends with a page
 * for each CPU, from the highest number down. */
static inline size_t sleet_segment_table_offset(const sleet_segment_header *header)
{
    return sizeof(sleet_segment_start) + header->stream_count * sizeof(sleet_lane_state);
}

_Static_assert(sizeof(sleet_keeper_state) <= 8 * SLEET_LATCH_WORDS, "the latch holds the state");
_Static_assert(offsetof(sleet_segment_header, key) >= 896, "release 0.3 looks for none there");

#endif
