/* Reading and changing the keeper's state:
 *
 *     do {
 *         sleet_state_draft(keeper, &draft);
 *         ...change draft.state, or leave...
 *     } while (!sleet_state_publish(keeper, &draft));
 */
#ifndef SLEET_STATE_H
#define SLEET_STATE_H

#include "keeper/keeper.h"

typedef struct {
    sleet_keeper_state state;
    uint64_t word; /* the latch's */
    sleet_snapshot before;
} sleet_draft;

void sleet_state_read(const sleet_keeper *keeper, sleet_keeper_state *state);
void sleet_state_draft(const sleet_keeper *keeper, sleet_draft *draft);

/* Brings the snapshot into line with the rest, and publishes all. False if another came first. */
bool sleet_state_publish(const sleet_keeper *keeper, sleet_draft *draft);

/* Counts a failure of the registry, and keeps its message. If it befell the present claim, that is
 * failing, or with SLEET_ELEASE lost. No claim has the number 0. */
void sleet_state_note_failure(const sleet_keeper *keeper, uint64_t claim, int status,
                              const sleet_error *error);

static inline bool sleet_state_has_claim(const sleet_keeper_state *state, uint64_t claim)
{
    return state->has_claim && state->claims == claim;
}

/* Generator time now, in Unix nanoseconds. */
int64_t sleet_state_now_ns(const sleet_keeper_state *state);

static inline const sleet_layout *sleet_keeper_layout(const sleet_keeper *keeper)
{
    return &keeper->registry->options->layout;
}

static inline int64_t sleet_keeper_tick_at(const sleet_keeper *keeper, int64_t unix_ns)
{
    return sleet_layout_tick_at(sleet_keeper_layout(keeper), unix_ns / SLEET_MS_NS);
}

#endif
