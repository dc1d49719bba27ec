/* Who may write to a record. Where locks fail, a claim has only the record's bytes to go by: it
 * must read them before it writes, and give up if they are another's. */
#ifndef SIMULATION_OWNERSHIP_H
#define SIMULATION_OWNERSHIP_H

#include "ledger.h"

/* Of one file. */
typedef struct {
    int changes;
    claim *owner;             /* NULL after a race, until a claim that has read it writes */
    int changes_before_owner; /* when the owner first wrote */
    claim *last_writer;       /* of a copy */
    claim *nonce_owner;       /* the shared claim whose note it has, or NULL */
} authorship;

/* Of one opening of that file. */
typedef struct {
    claim *claim;       /* or NULL */
    bool has_joined;    /* that claim, rather than made it */
    int64_t mark_ms;    /* as it last read it */
    int changes;        /* that it has read or made, with none missed */
    const task *reader; /* the thread that last read it */
    uint64_t rests;     /* of that thread, by then */
} viewpoint;

/* This thread has read the record, and found this mark. */
void ownership_note_read(const authorship *record, viewpoint *view, int64_t mark_ms);

/* This thread has changed a copy of the record, which now has this mark. Returns whether that raced
 * with another's write. */
bool ownership_check_copy(authorship *record, viewpoint *view, int64_t mark_ms);

/* This thread has written the very bytes that a copy already had. */
void ownership_note_same_bytes(authorship *record, const viewpoint *view);

/* This thread has changed the note, which by itself displaces only a shared claim. */
void ownership_check_note(authorship *record, viewpoint *view, bool is_whole);

#endif
