#include "seams/instructions.h"

#include <inttypes.h>

#include "calls.h"
#include "clocks.h"
#include "journal.h"
#include "point.h"
#include "scenario.h"
#include "segments.h"
#include "tasks.h"

bool instruction_has_cpu_register(void)
{
    return scenario.has_cpu_register;
}

uintptr_t instruction_caches(void)
{
    return (uintptr_t)sleet_caches_1;
}

uint64_t instruction_counter(void)
{
    point_pass();
    return clocks_counter(this_task->cpu);
}

uint32_t instruction_cpu(void)
{
    point_pass();
    return this_task->cpu;
}

uint64_t instruction_load(const uint64_t *word)
{
    if (segments_is_point(word, true))
        point_pass();
    segments_note_load(word);
    calls_count_load(word);
    return *word;
}

void instruction_store(uint64_t *word, uint64_t value)
{
    if (segments_is_point(word, false))
        point_pass();
    segments_note_store(word, value);
    *word = value;
}

bool instruction_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
    point_pass();
    if (this_task->call)
        process_tempt_shutdown();
    else
        segments_tempt_fate();
    segments_note_cas(word, *word == expected, desired);
    if (*word != expected) {
        REACHED(RACE_LOST);
        return false;
    }
    REQUIRE(desired > *word || desired == UINT64_MAX || segments_may_fall(word),
            "words only rise: %" PRIu64 " replaces %" PRIu64, desired, *word);
    REQUIRE(!this_task->call || !this_task->call->is_torn,
            "latch: a call goes on from a snapshot that changed as it was read");
    *word = desired;
    point_pass(); /* between the swap and the thread's note of its last ID */
    return true;
}

static uint64_t *cache_word(uintptr_t place)
{
    point_tempt_signal();
    return (uint64_t *)place; /* NOLINT(performance-no-int-to-ptr) */
}

uint64_t instruction_cache_load(uintptr_t place)
{
    return *cache_word(place);
}

void instruction_cache_store(uintptr_t place, uint64_t value)
{
    *cache_word(place) = value;
}

uint64_t instruction_cache_add(uintptr_t place, uint64_t value)
{
    uint64_t before = *(uint64_t *)place; /* NOLINT(performance-no-int-to-ptr) */
    uint64_t *word = cache_word(place), found = *word;
    journal->counts[found == before ? EVENT_RUN : EVENT_RUN_INTERRUPTED]++;
    *word += value;
    return found;
}
