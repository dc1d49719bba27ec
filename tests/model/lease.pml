/* A private generator's keeper: core/keeper/claim.c, on a store as core/registry/store.h has it.
 *
 * A claim can be taken from its holder at any time, without its knowing. That is a lease that ends
 * while the holder is frozen; if the holder never moves again, it is a crash. */

#ifdef WITHOUT_CLOSING_FLOOR
#define CLOSING_FLOOR 0
#else
#define CLOSING_FLOOR LARGER(floor, found)
#endif

#ifdef WITHOUT_CLOSING_CLAIM
#define MAY_LOWER held
#else
#define MAY_LOWER (held && holder == own)
#endif

byte generators_begun;

proctype keeper(byte own) {
    byte floor, mark, found, asked, claims, wanted, lane;
    bool held;

    do
    /* sleet_keeper_claim. Generators are all alike, so they may as well begin in order. */
    :: d_step {
        !held && claims < (own == 0 -> CLAIMS : 1) && own <= generators_begun;
        generators_begun = LARGER(generators_begun, own + 1);
        holder = own;
        found = durable_mark;
        asked = found;
#ifndef WITHOUT_FLOOR
        floor = LARGER(floor, found);
#endif
        floor = LARGER(floor, mark);
        held = true;
        claims++
    }

    /* sleet_keeper_extend */
    :: atomic {
        held;
        choose(wanted, 1, TICKS);
        asked = LARGER(asked, LARGER(wanted, floor));
        if
        :: holder == own -> /* confirmed */
            durable_mark = asked;
            mark = LARGER(mark, wanted)
        :: holder == own -> durable_mark = asked /* written, but the answer was an error */
        :: holder != own -> held = false
        :: skip -> /* not written */
#ifdef WITHOUT_DURABILITY
            mark = LARGER(mark, wanted)
#else
            skip
#endif
        fi;
        wanted = 0
    }

    /* sleet_state_edit */
    :: d_step {
        SEGMENT.floor = floor;
        SEGMENT.mark = mark;
        SEGMENT.refusal = !held
    }

    /* sleet_close. No thread can mint any more, so reading the words needs no steps of its own. */
    :: d_step {
        claims > 0 && SEGMENT.callers == 0;
        SEGMENT.closed = true;
        wanted = CLOSING_FLOOR;
        do
        :: lane < WORDS ->
            wanted = LARGER(wanted, TICK_OF(SEGMENT.word[lane]));
            SEGMENT.word[lane] = 0;
            SEGMENT.limit[lane % LANES] = 0;
            lane++
        :: else -> break
        od;
        durable_mark = (MAY_LOWER && asked > found -> wanted : durable_mark);
        holder = (holder == own -> NOBODY : holder);

        floor = 0; mark = 0; found = 0; asked = 0; claims = 0; wanted = 0; held = false;
        SEGMENT.floor = 0; SEGMENT.mark = 0; SEGMENT.refusal = true;
        SEGMENT.spare_tick = 0; SEGMENT.spares_taken = 0
    };
        break
    od
}
