#include "ownership.h"

#include <inttypes.h>

#include "clocks.h"
#include "journal.h"

void ownership_note_read(const authorship *record, viewpoint *view, int64_t mark_ms)
{
    view->mark_ms = mark_ms;
    view->changes = record->changes;
    view->reader = this_task;
    view->rests = this_task->rests;
    if (view->claim && !view->claim->number)
        view->claim->floor_ms = mark_ms;
}

/* A claim that still waits for its floor will read the record back, and so see that it has lost. */
static bool only_a_waiting_claim_was_missed(const authorship *record, const viewpoint *view)
{
    int64_t latest_ms = (clocks_wall_ns() + clocks_set_back_ns()) / SLEET_MS_NS + 1;
    return record->owner && record->owner != view->claim &&
           view->changes >= record->changes_before_owner && record->owner->floor_ms > latest_ms;
}

static void check_race(authorship *record, const viewpoint *view)
{
    int64_t machine = view->claim->machine;
    REQUIRE(view->reader == this_task && view->rests == this_task->rests,
            "claim: one of machine %" PRId64 " writes over another's record without reading it",
            machine);
    REQUIRE(scenario.faults & (FAULT_LOCAL_LOCKS | FAULT_CLONE),
            "claim: two writes to the record of machine %" PRId64 " race, though locks work",
            machine);
    REACHED(WRITES_RACED);
    TRACE("a write to the record of machine %" PRId64 " races with another", machine);
    if (!only_a_waiting_claim_was_missed(record, view))
        ledger_excuse(machine);
    record->owner = NULL;
}

static bool count_change(authorship *record, viewpoint *view)
{
    bool races = view->changes != record->changes;
    if (races)
        check_race(record, view);
    record->changes++;
    view->changes += !races;
    return races;
}

bool ownership_check_copy(authorship *record, viewpoint *view, int64_t mark_ms)
{
    claim *writer = view->claim;
    static int claims_that_wrote;
    if (!writer->number)
        writer->number = ++claims_that_wrote;
    bool races = count_change(record, view);
    if (!races && record->owner != writer) {
        /* Among shared claims the nonce decides, whoever wrote the copies last. */
        REQUIRE(!record->owner || record->owner->number < writer->number ||
                    (record->owner->is_shared && record->nonce_owner == writer),
                "claim: one of machine %" PRId64 " writes after a later one has", writer->machine);
        record->owner = writer;
        record->changes_before_owner = record->changes - 1;
    }
    REQUIRE(races || !writer->is_shared || mark_ms <= writer->floor_ms || !record->nonce_owner ||
                record->nonce_owner == writer,
            "claim: one of machine %" PRId64 " raises the mark under another's nonce",
            writer->machine);
    record->last_writer = writer;
    return races;
}

/* Two claims that close with one mark write the same bytes, which name no holder. If those writes
 * race, no read can tell whose the record is. That excuses no duplicate. */
void ownership_note_same_bytes(authorship *record, const viewpoint *view)
{
    if (view->changes != record->changes && !view->claim->is_shared &&
        scenario.faults & FAULT_LOCAL_LOCKS)
        record->owner = NULL;
}

void ownership_check_note(authorship *record, viewpoint *view, bool is_whole)
{
    count_change(record, view);
    record->nonce_owner = is_whole && view->claim->is_shared ? view->claim : NULL;
}
