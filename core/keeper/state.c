#include "keeper/state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/system_clock.h"
#include "segment/members.h"

void sleet_state_read(const sleet_keeper *keeper, sleet_keeper_state *state)
{
    sleet_latch_read(&keeper->segment->start->latch, state, sizeof *state);
}

void sleet_state_draft(const sleet_keeper *keeper, sleet_draft *draft)
{
    draft->word =
        sleet_latch_read(&keeper->segment->start->latch, &draft->state, sizeof draft->state);
    draft->before = draft->state.snapshot;
}

/* Whether a tick scale that was made from the one snapshot would mislead under the other. A higher
 * mark is no news: a scale just runs out at the old one. */
static bool is_news(const sleet_snapshot *before, const sleet_snapshot *after)
{
    int64_t jump_ns = after->map.time_ns - sleet_time_map_at(&before->map, after->map.boot_ns);
    return after->fence.refusal || after->fence.floor != before->fence.floor ||
           llabs(jump_ns) > SLEET_BREAK_NS || after->map.lead_ns > SLEET_BREAK_NS ||
           !after->scale.span || after->scale.unbroken_since_ns != before->scale.unbroken_since_ns;
}

bool sleet_state_publish(const sleet_keeper *keeper, sleet_draft *draft)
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
    if (result == SLEET_PUBLISHED && is_news(&draft->before, snapshot)) {
        sleet_arch_barrier(); /* pairs with the one after a tick scale is written */
        sleet_lanes_forget_scales(keeper->lanes);
    } else if (result == SLEET_NO_COPY_FREE) {
        sleet_members_free_copies(segment);
        sleet_sleep_ns(SLEET_MS_NS);
    }
    return result == SLEET_PUBLISHED;
}

/* In one step, so that a refused caller finds the cause in the statistics. */
void sleet_state_note_failure(const sleet_keeper *keeper, uint64_t claim, int status,
                              const sleet_error *error)
{
    sleet_draft draft;
    do {
        sleet_state_draft(keeper, &draft);
        draft.state.registry_errors++;
        snprintf(draft.state.last_error, sizeof draft.state.last_error, "%s", error->message);
        if (sleet_state_has_claim(&draft.state, claim)) {
            draft.state.snapshot.fence.failing = 1;
            draft.state.has_claim = status != SLEET_ELEASE;
        }
    } while (!sleet_state_publish(keeper, &draft));
}

int64_t sleet_state_now_ns(const sleet_keeper_state *state)
{
    return sleet_time_map_at(&state->timeline.map, sleet_boot_ns());
}
