/* The holders of a shared claim raise the mark in a record's two copies:
 * core/registry/directory/shared_mark.c. Each may be stopped before any write, or killed halfway through one.
 *
 * A power cut may tear any copy that has changed since it was last synced. So at every instant,
 * some other copy must have every mark that was confirmed. */
#include "common.pml"

#ifndef HOLDERS
#define HOLDERS 2
#endif
#ifndef MARKS
#define MARKS 3
#endif

#define TORN 0

byte marks[2] = 1; /* in the page cache */
bool is_dirty[2];
bool is_unsettled[2]; /* the disk may have other bytes; a failed sync leaves it so, and clean */
byte write_lock = NOBODY;
byte confirmed = 1;
hidden byte durable, each;

/* No two writes have the same bytes, so a flag that any change clears stands for comparing them. */
typedef Holder {
    bit anchor;
    bool anchor_is_same; /* as this holder wrote and synced it */
    bit index;
    bool index_is_same; /* as this holder's buffer */
    bool missed_sync    /* Linux tells every opening of a file of a failed sync, once */
}
Holder holders[HOLDERS];

#define OWN holders[own]
#define HAS_MARK(index) (marks[index] >= mark)
#define KEEPS_MARK(index) (!is_unsettled[index] && marks[index] >= confirmed)

#define IS_ANCHORED (WITHOUT_ANCHOR -> marks[OWN.anchor] != TORN : OWN.anchor_is_same)
#define NEW_MARK (WITHOUT_HIGHEST_MARK -> mark : LARGER(mark, LARGER(marks[0], marks[1])))
#define MAY_LOCK (write_lock == NOBODY || WITHOUT_WRITE_LOCK)

inline write_copy(value) {
    if
    :: !OWN.index_is_same ->
        marks[OWN.index] = value;
        is_unsettled[OWN.index] = true;
        for (each : 0 .. HOLDERS - 1) {
            holders[each].anchor_is_same =
                holders[each].anchor_is_same && holders[each].anchor != OWN.index;
            holders[each].index_is_same =
                holders[each].index_is_same && holders[each].index != OWN.index
        }
    :: else
    fi;
    is_dirty[OWN.index] = true;
    OWN.index_is_same = true;
    write_lock = NOBODY;
    REQUIRE(durable, KEEPS_MARK(0) || KEEPS_MARK(1))
}

proctype holder(byte own) {
    byte mark, buffer;
    bool done[2], has_stepped, contended, counts;

begin: /* sleet_shared_mark_raise */
    atomic {
        done[0] = false; done[1] = false; has_stepped = false; contended = false;
        counts = false; buffer = 0; OWN.index = 0; OWN.index_is_same = false;
        choose(mark, 1, MARKS)
    }

step:
    atomic { /* plan_write */
        MAY_LOCK;
        write_lock = own;
        done[0] = done[0] && HAS_MARK(0);
        done[1] = done[1] && HAS_MARK(1);
        contended = contended || (!IS_ANCHORED && has_stepped);
        has_stepped = true;
        OWN.index = !OWN.anchor;
        if
        :: IS_ANCHORED && !done[OWN.index] && !(contended && HAS_MARK(OWN.index)) ->
            buffer = NEW_MARK;
            counts = true
        :: else ->
            OWN.index = marks[1] > marks[0];
            OWN.index = (done[OWN.index] && HAS_MARK(!OWN.index) -> !OWN.index : OWN.index);
            buffer = marks[OWN.index];
            OWN.index_is_same = true;
            counts = contended && HAS_MARK(OWN.index)
        fi
    }

    atomic {
        if
        :: d_step { write_copy(buffer); buffer = 0 }
        :: d_step { write_copy(TORN) } /* an error, or a kill */
            goto begin
        fi
    }

    atomic { /* the sync */
        if
        :: d_step {
                for (each : 0 .. HOLDERS - 1) {
                    holders[each].missed_sync = each != own
                }
                is_dirty[0] = false; is_dirty[1] = false
            }
            goto begin
        :: OWN.missed_sync ->
            OWN.missed_sync = false;
            goto begin
        :: d_step {
                !OWN.missed_sync;
                for (each : 0 .. 1) {
                    is_unsettled[each] = is_unsettled[each] && !is_dirty[each];
                    is_dirty[each] = false
                }
                OWN.anchor = OWN.index;
                OWN.anchor_is_same = OWN.index_is_same;
                done[OWN.index] = done[OWN.index] || counts;
                OWN.index = 0; OWN.index_is_same = false; counts = false
            }
        fi;
        if
        :: done[0] && done[1] ->
            confirmed = LARGER(confirmed, mark);
            REQUIRE(durable, KEEPS_MARK(0) || KEEPS_MARK(1));
            goto begin
        :: else -> goto step
        fi
    }
}

init {
    byte own;
    atomic {
        holders[0].anchor_is_same = true; /* the claimant; the others have joined */
        for (own : 0 .. HOLDERS - 1) {
            run holder(own)
        }
    }
}
