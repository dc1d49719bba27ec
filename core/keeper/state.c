#include "keeper/state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/system_clock.h"
#include "segment/members.h"

/* Only stopped members can keep every copy of the latch for this many milliseconds. */
enum { MISSES_MAX = 4 };

void sleet_state_read(const sleet_keeper *keeper, sleet_keeper_state *state)
{
    sleet_latch_read(&keeper->segment->start->latch, state, sizeof *state);
}

/* Whether a tick scale that was made from the one snapshot would mislead under the other. A higher
 * mark does no harm: a scale just runs out at the old one. */
static bool invalidates_scales(const sleet_snapshot *before, const sleet_snapshot *after)
{
    int64_t jump_ns = after->map.time_ns - sleet_time_map_at(&before->map, after->map.boot_ns);
    return after->fence.refusal || after->fence.floor != before->fence.floor ||
           after->fence.since != before->fence.since || llabs(jump_ns) > SLEET_BREAK_NS ||
           after->map.lead_ns > SLEET_BREAK_NS || !after->scale.span ||
           after->scale.unbroken_since_ns != before->scale.unbroken_since_ns;
}

/* Brings the snapshot, which minting reads, into line with the rest. */
static sleet_publishing publish(const sleet_keeper *keeper, sleet_draft *draft)
{
    sleet_keeper_state *state = &draft->state;
    sleet_snapshot *snapshot = &state->snapshot;
    snapshot->scale = state->calibration.scale;
    snapshot->map = state->timeline.map;
    snapshot->fence.refusal = state->timeline.stall != SLEET_RUNNING ? SLEET_ECLOCK
                              : state->has_claim                     ? 0
                                                                     : SLEET_ELEASE;
    const sleet_segment *segment = keeper->segment;
    sleet_publishing result = sleet_latch_publish(&segment->start->latch, draft->word, state,
                                                  sizeof *state, segment->member);
    if (result == SLEET_PUBLISHED && invalidates_scales(&draft->before, snapshot)) {
        sleet_arch_barrier(); /* pairs with the one after a tick scale is written */
        sleet_lanes_forget_scales(keeper->lanes);
    }
    return result;
}

bool sleet_state_edit(const sleet_keeper *keeper, sleet_draft *draft)
{
    sleet_publishing result = draft->was_read ? publish(keeper, draft) : SLEET_OVERTAKEN;
    if (result == SLEET_PUBLISHED ||
        (result == SLEET_NO_COPY_FREE && draft->misses == MISSES_MAX)) {
        draft->published = result == SLEET_PUBLISHED;
        draft->outcome = draft->published ? SLEET_DONE : SLEET_NO_COPY;
        return false;
    }
    if (result == SLEET_NO_COPY_FREE) {
        if (!SLEET_MUTATED(dead_writers_keep_copies))
            sleet_members_free_copies(keeper->segment);
        sleet_sleep_ns(draft->misses++ ? SLEET_MS_NS : 1);
    }
    draft->word =
        sleet_latch_read(&keeper->segment->start->latch, &draft->state, sizeof draft->state);
    draft->before = draft->state.snapshot;
    return draft->was_read = true;
}

void sleet_state_report(const sleet_keeper *keeper, const char *message)
{
    sleet_draft draft = {0};
    char *last_error = draft.state.last_error;
    while (sleet_state_edit(keeper, &draft) &&
           strncmp(last_error, message, sizeof draft.state.last_error) != 0)
        snprintf(last_error, sizeof draft.state.last_error, "%s", message);
}
