/* Getting a thread ready for its next call, without using an ID. */
#include "base/affinity.h"
#include "mint/moment.h"
#include "mint/thread_cache.h"

int sleet_warm(sleet *gen)
{
    sleet_minter *minter = sleet_minter_of(gen);
    uintptr_t cache;
    int status = sleet_prepare_thread(minter, &cache);
    if (status != 0 || !cache)
        return status;
    /* Checks this CPU's counter and renews its tick scale, which the next call would have to. */
    sleet_reading here = sleet_read_here(minter);
    sleet_moment moment;
    sleet_read_moment(minter, here, &moment);
    sleet_lane_state *lane = sleet_lane_for(&minter->lanes, here.cpu);
    sleet_leave_scale(minter, lane ? lane : &minter->lanes.shared->lane, here, &moment);
    return 0;
}

int sleet_pin(sleet *gen, unsigned cpu)
{
    int status = sleet_prepare_process(sleet_minter_of(gen));
    if (status != 0)
        return status;
    return sleet_move_to_cpu(cpu) ? sleet_warm(gen) : SLEET_EINVAL;
}
