#include "mint/shutdown.h"

bool sleet_minting_stop(sleet_minter *minter)
{
    bool is_first = !(sleet_note_in_life(minter, SLEET_SHUT_DOWN) & SLEET_SHUT_DOWN);
    __atomic_fetch_or(&minter->serial, SLEET_SHUT_DOWN, __ATOMIC_RELAXED);
    /* Orders the flag before a seal, and before a look at the keeper's users. Pairs with the
     * acquire in check_word_past_mark, and the barrier in begin_keeper_use. */
    sleet_arch_barrier();
    return is_first;
}

uint64_t sleet_minting_seal(const sleet_minter *minter)
{
    uint64_t last_id = sleet_lanes_seal(&minter->lanes);
    /* A lane's first ID comes from the slow path, which looks for a shutdown after it has set this
     * flag. So if the flag is not set by now, the lanes that have no seal stay unused. */
    bool lanes_used = sleet_arch_load(&minter->life) & SLEET_LANES_USED;
    return lanes_used && minter->lanes.commit == SLEET_BY_RSEQ ? SLEET_ANY_ID : last_id;
}
