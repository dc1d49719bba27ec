#include "seams/instructions.h"

#include <inttypes.h>

#include "calls.h"
#include "clocks.h"
#include "journal.h"
#include "point.h"
#include "scenario.h"
#include "segments.h"
#include "tasks.h"

bool instruction_has_rseq(void)
{
    return scenario.has_rseq;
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

static bool holds(const uint64_t *word, uint64_t expected)
{
    if (*word != expected)
        REACHED(RACE_LOST);
    return *word == expected;
}

/* The point after it lies between the commit and the thread's note of its last ID. */
static void commit(uint64_t *word, uint64_t desired)
{
    REQUIRE(desired > *word || desired == UINT64_MAX || segments_may_fall(word),
            "words only rise: %" PRIu64 " replaces %" PRIu64, desired, *word);
    REQUIRE(!this_task->call || !this_task->call->is_torn,
            "latch: a call goes on from a snapshot that changed as it was read");
    *word = desired;
    point_pass();
}

bool instruction_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
    point_pass();
    if (this_task->call)
        process_tempt_shutdown();
    else
        segments_tempt_fate();
    segments_note_cas(word, *word == expected, desired);
    if (!holds(word, expected))
        return false;
    commit(word, desired);
    return true;
}

/* Not atomic: between the comparison and the store, other CPUs run on. */
bool instruction_rseq_swap(uint32_t cpu, uint64_t *word, uint64_t expected, uint64_t desired)
{
    REQUIRE(scenario.has_rseq, "a restartable sequence on a kernel that has none");
    point_pass();
    if (this_task->cpu != cpu || !holds(word, expected))
        return false;
    uint64_t interruptions = this_task->interruptions;
    process_tempt_shutdown();
    point_pass();
    if (this_task->interruptions != interruptions) {
        REACHED(RSEQ_ABORT);
        return false;
    }
    REQUIRE(*word == expected, "rseq: another CPU wrote the word in the middle of a sequence");
    commit(word, desired);
    return true;
}
