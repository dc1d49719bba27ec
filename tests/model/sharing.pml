/* The members of a shared segment, and rivals that do not share: core/keeper/lease.c and
 * takeover.c, on a registry as core/registry/record_file.c keeps it.
 *
 * A change of the keeper's state is one step, as latch.pml shows it to be, and so is raising a
 * mark, as record.pml does. Threads are left out: a tick that was ever inside a segment's fence may
 * be minted in at any later time, so no other segment's fence may ever have it.
 *
 * Any member may take over at any time, while the one that it replaces goes on from where it was:
 * so nobody is named the keeper here. Any may be killed and restarted. Unless LOCKS_ALONE is set, a
 * claim's locks may all be voided unseen, as by a lease's end. */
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
    byte owner[TICKS + 1] /* for the check: who may mint in each tick, or 0 */
}
Record records[MACHINES];
byte nonces;

typedef KeeperState { /* sleet_keeper_state */
    byte floor, mark, asked;
    byte claims;
    bool has_claim;
    byte machine, nonce
}
KeeperState states[SEGMENTS];

hidden byte unique, fenced, never_late, never_resumed, each;

#define SEGMENT (own % SEGMENTS)
#define STATE states[SEGMENT]
#define RECORD records[machine]
#define OWN_LOCK (1 << own)
#define IS_CURRENT(claim) (STATE.has_claim && STATE.claims == claim)

#ifdef WITHOUT_JOINING_AGAIN
#define HAS_JOINED (STATE.has_claim && held != 0)
#define MAY_CONFIRM HAS_JOINED
#else
#define HAS_JOINED IS_CURRENT(held)
#ifdef WITHOUT_SAME_CLAIM
#define MAY_CONFIRM true
#else
#define MAY_CONFIRM IS_CURRENT(held)
#endif
#endif

#ifdef WITHOUT_NONCE
#define HAS_NONCE true
#else
#define HAS_NONCE (RECORD.nonce == nonce)
#endif

#ifdef WITHOUT_LOOK_UNDER_LOCK
#define STILL_HAS_NONCE true
#else
#define STILL_HAS_NONCE HAS_NONCE
#endif

#ifdef WITHOUT_READ_LOCK /* only the claimant's keeps a rival out */
#define IS_LOCKED (RECORD.locks & claimant_lock)
byte claimant_lock;
#else
#define IS_LOCKED RECORD.locks
#endif

#ifdef WITHOUT_RAISING_ONLY
#define WRITTEN_MARK asked
#else
#define WRITTEN_MARK LARGER(RECORD.mark, asked)
#endif

#define END_STEP claim = 0; nonce = 0; found = 0; mark = 0; asked = 0; goto choice

inline let_go() {
    RECORD.locks = RECORD.locks & ~OWN_LOCK;
    held = 0;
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
proctype member(byte own) {
    byte held, machine; /* the claim that its store holds */
    byte claim, nonce, found, mark, asked;

choice:
    atomic {
        if
        :: held != 0 -> let_go(); END_STEP
        :: STATE.has_claim && !HAS_JOINED ->
            let_go();
            claim = STATE.claims; machine = STATE.machine; nonce = STATE.nonce;
            goto join
        :: !STATE.has_claim && nonces < CLAIMS ->
            let_go();
            claim = STATE.claims + 1;
            goto make_claim
        :: HAS_JOINED -> /* ask */
            choose(mark, 1, TICKS);
            STATE.asked = LARGER(STATE.asked, LARGER(mark, STATE.floor));
            asked = STATE.asked;
            goto extend
#ifdef WITHOUT_FILE_BINDING /* the second segment is a copy */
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
        :: nonce = 0; machine = 0; goto fail /* also if a claimant has the write lock */
        fi
    }
    atomic { /* under the lock, nobody changes the nonce */
        if
        :: STILL_HAS_NONCE ->
#ifdef SEEK_RESTART
            CHECK(never_resumed, RECORD.locks != 0 || STATE.mark <= STATE.floor);
#endif
            RECORD.locks = RECORD.locks | OWN_LOCK;
            held = claim; found = RECORD.mark; nonce = 0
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
        :: skip
        fi;
        END_STEP
    }

make_claim: /* sleet_lease_claim. The registry's part is all under the write lock. */
    atomic {
        choose(machine, 0, MACHINES - 1);
        if
        :: !IS_LOCKED && nonces < CLAIMS ->
            nonces++;
            nonce = nonces; RECORD.nonce = nonce; found = RECORD.mark;
            RECORD.locks = RECORD.locks | OWN_LOCK;
#ifdef WITHOUT_READ_LOCK
            claimant_lock = OWN_LOCK;
#endif
            held = claim
        :: machine = 0; END_STEP
        fi
    }
    atomic { /* enter_grant */
        if
        :: STATE.claims + 1 == claim ->
            d_step {
                STATE.floor = LARGER(STATE.floor, found);
#ifndef WITHOUT_FORMER_MARK
                STATE.floor = LARGER(STATE.floor, STATE.mark);
#endif
                STATE.claims++; STATE.has_claim = true;
                STATE.machine = machine; STATE.nonce = nonce; STATE.asked = found;
                check_fence()
            }
        :: let_go()
        fi;
        END_STEP
    }

extend: /* sleet_lease_extend */
    atomic {
        if
        :: RECORD.locks & OWN_LOCK ->
#ifdef SEEK_LATE_WRITE
            CHECK(never_late, RECORD.mark <= asked);
#endif
            RECORD.mark = WRITTEN_MARK;
            asked = 0
        :: !(RECORD.locks & OWN_LOCK) ->
            claim = held; let_go(); mark = 0; asked = 0;
            goto fail
        :: END_STEP /* not written */
        fi
    }
    atomic { /* confirm */
        if
        :: MAY_CONFIRM -> d_step { STATE.mark = LARGER(STATE.mark, mark); check_fence() }
        :: skip
        fi;
        END_STEP
    }
}

/* From its claim to its close in one step: meanwhile its lock could only make others fail. */
proctype rival() {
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

proctype end_leases() {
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
}
