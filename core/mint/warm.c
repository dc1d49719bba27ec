/* Getting a thread ready for its next call, without using an ID. */
#include "base/affinity.h"
#include "lanes/tick_scale.h"
#include "mint/moment.h"
#include "mint/thread_cache.h"

/* A prefetch would bring the code no nearer than the second-level cache, and would leave its page
 * and its branches unknown to the CPU. So this runs sleet_next itself, on copies of all that it
 * changes. Any CPU finds the one copied lane, and the slow path takes the copy for one that cannot
 * mint. */
static void rehearse(const sleet_minter *minter, const sleet_thread_cache *cache, uint32_t cpu)
{
    sleet_thread_cache own_cache = *cache;
    sleet_shared_words words = {.lane.word = sleet_arch_load(&minter->lanes.shared->lane.word)};
    const uint64_t *real = &sleet_lane_of(&minter->lanes, cpu)->word;
    uint64_t line[1 + sizeof(sleet_tick_scale) / 8];
    for (size_t i = 0; i < SLEET_COUNT(line); i++)
        line[i] = sleet_arch_load(real + i);
    sleet_lane_state lane;
    memcpy(&lane, line, sizeof line);

    sleet_minter copy = {
        .rseq_cpus = minter->rseq_cpus,
        .serial = sleet_serial(minter),
        .cache_offset = sleet_arch_thread_offset(&own_cache),
        .lanes = minter->lanes,
        .uses_counter = minter->uses_counter,
    };
    memcpy(copy.quick_cpus, minter->quick_cpus, sizeof copy.quick_cpus);
    copy.lanes.first = (char *)&lane;
    copy.lanes.stride = 0;
    copy.lanes.shared = &words;
    __asm__ volatile("" : : "r"(&own_cache) : "memory"); /* it is reached by its offset alone */
    sleet_next((sleet *)&copy);
}

int sleet_warm(sleet *gen)
{
    sleet_minter *minter = sleet_minter_of(gen);
    sleet_thread_cache *cache;
    int status = sleet_prepare_thread(minter, &cache);
    if (status != 0 || !cache)
        return status;
    /* Checks this CPU's counter and renews its tick scale, which the next call would have to. */
    sleet_reading here = sleet_read_here(minter);
    sleet_moment moment;
    sleet_read_moment(minter, here, &moment);
    if (here.cpu < minter->lanes.cpu_limit)
        rehearse(minter, cache, here.cpu);
    return 0;
}

int sleet_pin(sleet *gen, unsigned cpu)
{
    int status = sleet_prepare_process(sleet_minter_of(gen));
    if (status != 0)
        return status;
    return sleet_move_to_cpu(pthread_self(), cpu) ? sleet_warm(gen) : SLEET_EINVAL;
}
