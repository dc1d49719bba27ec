/* A thread's first call on a generator. */
#include "api/generator.h"
#include "base/affinity.h"

_Thread_local sleet_seat sleet_seats[SLEET_GENERATORS_MAX];

int sleet_prepare_thread(sleet *gen)
{
    if (!gen || !gen->serial)
        return SLEET_EINVAL;
    if (sleet_lanes_are_forked(&gen->lanes))
        return SLEET_EFORKED;
    if (!sleet_reader_is_enrolled() && !sleet_reader_enrol())
        return SLEET_EIO;
    if (sleet_seat_of(gen)->serial != gen->serial)
        *sleet_seat_of(gen) = (sleet_seat){.serial = gen->serial};
    return 0;
}

int sleet_warm(sleet *gen)
{
    int status = sleet_prepare_thread(gen);
    sleet_moment moment;
    if (status == 0) /* checks this CPU's counter, and touches the pages */
        sleet_moment_of(gen, sleet_read_here(gen), &moment);
    return status;
}

int sleet_pin(sleet *gen, unsigned cpu)
{
    int status = sleet_prepare_thread(gen);
    if (status != 0)
        return status;
    return sleet_move_to_cpu(cpu) ? sleet_warm(gen) : SLEET_EINVAL;
}
