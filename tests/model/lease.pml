/* A private generator's keeper: core/keeper/claim.c, on a store as core/registry/store.h has it.
 *
 * A claim can be taken from its holder at any time, without its knowing. That is a lease that ends
 * while the holder is frozen; if the holder never moves again, it is a crash. */

#define CLOSING_FLOOR (WITHOUT_CLOSING_FLOOR -> 0 : LARGER(floor, found))
#define MAY_LOWER (held && (holder == own || WITHOUT_CLOSING_CLAIM))

#if WITHOUT_SEAL
#define SEAL(word) skip
#else
#define SEAL(word) word = SEALED
#endif

byte generators_begun;

/* Lowers the mark to `wanted`, which is the tick of the last ID. */
inline release() {
#ifdef SEEK_LOWERING
    CHECK(never_lowered, !MAY_LOWER || wanted >= durable_mark || SEGMENT.callers == 0);
#endif
    durable_mark = (MAY_LOWER && asked > found -> LARGER(wanted, CLOSING_FLOOR) : durable_mark);
    holder = (holder == own -> NOBODY : holder);
    floor = 0; mark = 0; found = 0; asked = 0; claims = 0; wanted = 0; held = false;
    SEGMENT.floor = 0; SEGMENT.mark = 0; SEGMENT.refusal = true
}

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
#if !WITHOUT_FLOOR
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
#if WITHOUT_DURABILITY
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

#ifdef SHUTDOWN /* sleet_shutdown, which may overlap any call */
    :: atomic { claims > 0 && own == 0; SEGMENT.closed = true }
        for (lane : 0 .. WORDS - 1) {
            d_step {
                wanted = LARGER(wanted, TICK_OF(SEGMENT.word[lane]));
                SEAL(SEGMENT.word[lane])
            }
        }
        atomic { release(); SEGMENT.has_shut_down = true }
        break
#else /* sleet_close, which overlaps none, so that reading the words needs no steps of its own */
    :: d_step {
        claims > 0 && SEGMENT.callers == 0;
        SEGMENT.closed = true;
        for (lane : 0 .. WORDS - 1) {
            wanted = LARGER(wanted, TICK_OF(SEGMENT.word[lane]));
            SEGMENT.word[lane] = 0;
            SEGMENT.limit[lane % OWNERS] = 0
        }
        release();
        SEGMENT.spare_tick = 0; SEGMENT.spares_taken = 0
    }
        break
#endif
    od
}
