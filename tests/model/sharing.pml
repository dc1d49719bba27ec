/* The members of a shared segment, and rivals that do not share: the table of core/keeper/keeper.c
 * and the actions of claim.c, on a registry as core/registry/directory keeps it.
 *
 * A change of the keeper's state is one step, as latch.pml shows it to be, and so is checking a
 * record and raising its mark, as record.pml does. Threads are left out: a tick that was ever inside
 * a segment's fence may be minted in at any later time, so no other fence may ever have it.
 *
 * Any member may take over at any time, while the one that it replaces goes on from where it was:
 * so nobody is named the keeper here. Any may be killed and restarted. Unless LOCKS_ALONE is set, a
 * claim's locks may all be voided unseen, as by a lease's end. With LOCAL_LOCKS, no lock keeps
 * anybody out.
 *
 * With PROGRESS, the faults may end at any moment. All members but one then stay where they are,
 * with their locks, and that one must open a tick within a few transitions. */
#include "common.pml"

#ifndef MEMBERS
#define MEMBERS 2
#endif
#ifndef MACHINES /* with more than one, a claim takes any: machine=auto */
#define MACHINES 1
#endif
#ifndef CLAIMS /* of all the members */
#define CLAIMS 3
#endif
#ifndef TICKS
#define TICKS 2
#endif
#ifndef SEGMENTS /* 2: the first was deleted under its members */
#define SEGMENTS 1
#endif

typedef Record {
    byte mark;
    byte nonce;
    byte locks;           /* a bit for each member */
    byte owner[TICKS + 2] /* for the check: who may mint in each tick, or 0 */
}
Record records[MACHINES];
byte nonces;

typedef KeeperState { /* sleet_keeper_state */
    byte floor, mark, asked;
    byte claims;
    bool has_claim;
    byte machine, nonce;
    byte pending /* of sleet_segment_hints */
}
KeeperState states[SEGMENTS];

bool calm;
byte transitions; /* since the calm began */

/* One that was under way, LET_GO, a JOIN that fails, a CLAIM, and an EXTEND; and twice that if the
 * one under way was for a claim that is lost. */
#define TRANSITIONS_MAX 7
#define FRESH_TICK (TICKS + 1)

hidden byte unique, fenced, recovers, kept_out, never_late, never_resumed, never_adopted, each;

#define SEGMENT (own % SEGMENTS)
#define STATE states[SEGMENT]
#define RECORD records[machine]
#define OWN_LOCK (1 << own)
#define IS_CURRENT(claim) (STATE.has_claim && STATE.claims == claim)

#if WITHOUT_JOINING_AGAIN
#define HAS_JOINED (STATE.has_claim && held != 0)
#define MAY_CONFIRM HAS_JOINED
#else
#define HAS_JOINED IS_CURRENT(held)
#define MAY_CONFIRM (IS_CURRENT(held) || WITHOUT_SAME_CLAIM)
#endif

#define HAS_NONCE (RECORD.nonce == nonce || WITHOUT_NONCE)
#define STILL_HAS_NONCE (HAS_NONCE || WITHOUT_LOOK_UNDER_LOCK)

#define OWN_SEGMENTS_LOCKS (SEGMENTS == 1 -> 255 : 85 << SEGMENT)

#ifdef LOCAL_LOCKS
#define IS_LOCKED false
#else
#define IS_LOCKED RECORD.locks
#endif

/* lock_beside_members */
#if WITHOUT_CLAIM_BESIDE_MEMBERS
#define MAY_CLAIM (!IS_LOCKED)
#elif WITHOUT_SEGMENT_LOCK
#define MAY_CLAIM true
#else
#define MAY_CLAIM (!IS_LOCKED || RECORD.locks & OWN_SEGMENTS_LOCKS)
#endif

#define MAY_WRITE \
    (RECORD.locks & OWN_LOCK && (RECORD.nonce == held_nonce || WITHOUT_CHECK_BEFORE_WRITE))

#define MUST_LET_GO (held != 0 && !HAS_JOINED && !WITHOUT_LETTING_GO)
#define WRITTEN_MARK (WITHOUT_RAISING_ONLY -> asked : LARGER(RECORD.mark, asked))

#define END_STEP claim = 0; nonce = 0; found = 0; mark = 0; asked = 0; goto choice

inline let_go() {
    RECORD.locks = RECORD.locks & ~OWN_LOCK;
    held = 0;
    held_nonce = 0;
    machine = 0
}

#define check_fence() open_ticks(records[STATE.machine], STATE.floor, STATE.mark, SEGMENT + 1)

inline open_ticks(record, from, to, who) {
    each = from + 1;
    do
    :: each <= to ->
        REQUIRE(unique, record.owner[each] == 0 || record.owner[each] == who);
        CHECK(fenced, each <= record.mark);
        record.owner[each] = who;
        each++
    :: else -> break
    od;
    each = 0
}

/* A member that is killed is one that gives up from there, and lets go. */
proctype member(byte own) provided (!calm || _pid == 1) {
    byte held, held_nonce, machine; /* the claim that its store holds */
    byte claim, nonce, found, mark, asked;

choice:
    atomic {
        if
        :: calm && STATE.has_claim && STATE.mark == FRESH_TICK && STATE.floor < FRESH_TICK -> goto end
        :: else -> transitions = transitions + calm; CHECK(recovers, transitions <= TRANSITIONS_MAX)
        fi;
        if
        :: MUST_LET_GO || (held != 0 && !calm) -> let_go(); END_STEP
        :: held == 0 && STATE.has_claim ->
            claim = STATE.claims; machine = STATE.machine; nonce = STATE.nonce;
            goto join
        :: held == 0 && !STATE.has_claim ->
            claim = STATE.claims + 1;
            goto make_claim
        :: calm && held != 0 && !HAS_JOINED && !MUST_LET_GO -> END_STEP
        :: HAS_JOINED -> /* EXTEND notes the request */
            choose(mark, 1, TICKS);
            mark = (calm -> FRESH_TICK : mark);
            STATE.asked = LARGER(STATE.asked, LARGER(mark, STATE.floor));
            asked = STATE.asked;
            goto extend
#if WITHOUT_FILE_BINDING /* the second segment is a copy */
        :: SEGMENT == 1 && STATE.claims == 0 && states[0].has_claim ->
            STATE.floor = states[0].floor; STATE.mark = states[0].mark;
            STATE.asked = states[0].asked; STATE.claims = states[0].claims;
            STATE.has_claim = true; STATE.nonce = states[0].nonce;
            END_STEP
#endif
        fi
    }

join: /* sleet_record_file_join */
    atomic {
        if
        :: HAS_NONCE
        :: !calm || !HAS_NONCE -> /* also if the record is away, or a claimant has its lock */
            nonce = 0; machine = 0; goto fail
        fi
    }
    atomic { /* under the lock, nobody changes the nonce */
        if
        :: STILL_HAS_NONCE ->
#ifdef SEEK_RESTART
            CHECK(never_resumed, RECORD.locks != 0 || STATE.mark <= STATE.floor);
#endif
            RECORD.locks = RECORD.locks | OWN_LOCK;
            held = claim; held_nonce = nonce; found = RECORD.mark; nonce = 0
        :: else -> nonce = 0; machine = 0; goto fail
        fi
    }
    atomic {
        if
        :: found <= STATE.asked -> END_STEP
        :: else -> let_go(); found = 0
        fi
    }

fail:
    atomic {
        if
        :: IS_CURRENT(claim) -> STATE.has_claim = false
        :: !calm || !IS_CURRENT(claim)
        fi;
        END_STEP
    }

make_claim: /* sleet_keeper_claim. The registry's part is all under a write lock. */
    atomic {
        choose(machine, 0, MACHINES - 1);
        if
        :: STATE.pending != 0 && STATE.pending != STATE.nonce && RECORD.nonce == STATE.pending ->
#ifdef SEEK_ADOPTION
            CHECK(never_adopted, false);
#endif
            nonce = STATE.pending
        :: MAY_CLAIM && (nonces < CLAIMS || calm) ->
#ifndef LOCAL_LOCKS
            CHECK(kept_out, !(RECORD.locks & ~OWN_SEGMENTS_LOCKS));
#endif
            nonces++;
            nonce = nonces; STATE.pending = nonce; RECORD.nonce = nonce
        :: !calm || !MAY_CLAIM -> machine = 0; END_STEP
        fi;
        found = RECORD.mark;
        RECORD.locks = RECORD.locks | OWN_LOCK;
        held = claim; held_nonce = nonce
    }
    atomic { /* enter_grant */
        if
        :: STATE.claims + 1 == claim ->
            d_step {
                STATE.floor = LARGER(STATE.floor, found);
#if !WITHOUT_FORMER_MARK
                STATE.floor = LARGER(STATE.floor, STATE.mark);
#endif
                STATE.claims++; STATE.has_claim = true;
                STATE.machine = machine; STATE.nonce = nonce;
                STATE.asked = LARGER(STATE.asked, found);
                STATE.pending = (STATE.pending == nonce -> 0 : STATE.pending);
                check_fence()
            }
        :: !calm || STATE.claims + 1 != claim -> let_go()
        fi;
        END_STEP
    }

extend: /* write_mark */
    atomic {
        if
        :: MAY_WRITE ->
#ifdef SEEK_LATE_WRITE
            CHECK(never_late, RECORD.mark <= asked);
#endif
            RECORD.mark = WRITTEN_MARK;
            asked = 0
        :: !MAY_WRITE ->
            claim = held; let_go(); mark = 0; asked = 0;
            goto fail
        :: !calm -> END_STEP /* not written */
        fi
    }
    atomic { /* confirm */
        if
        :: MAY_CONFIRM -> d_step { STATE.mark = LARGER(STATE.mark, mark); check_fence() }
        :: !calm || !MAY_CONFIRM
        fi;
        END_STEP
    }
end:
    false
}

/* From its claim to its close in one step: meanwhile its lock could only make others fail. */
proctype rival() provided (!calm) {
    byte machine, found, mark;
    do
    :: atomic {
        choose(machine, 0, MACHINES - 1);
        if
        :: !IS_LOCKED ->
            choose(mark, RECORD.mark, TICKS);
            found = RECORD.mark;
            d_step {
                RECORD.nonce = 0;
                RECORD.mark = mark;
                open_ticks(RECORD, found, mark, NOBODY)
            }
        :: else
        fi;
        machine = 0; found = 0; mark = 0
    }
    od
}

proctype end_leases() provided (!calm) {
    byte machine;
    do
    :: atomic { choose(machine, 0, MACHINES - 1); RECORD.locks = 0; machine = 0 }
    od
}

init {
    byte own;
    atomic {
        for (own : 0 .. MEMBERS - 1) {
            run member(own)
        }
        run rival();
#ifndef LOCKS_ALONE
        run end_leases()
#endif
    }
#ifdef PROGRESS
    calm = true
#endif
}
