/* A minting thread: mint_again and attempt of core/mint.c, and core/lanes/advance.[ch].
 *
 * A restartable sequence is a swap that may also fail for no reason, so one model serves both
 * commits. A call that is refused just ends: waiting is the same as calling again. */

#define SHARED generators[own]
#define BASE (tick * RANGE)

inline choose(variable, lowest, highest) {
    variable = lowest;
    do
    :: variable < highest -> variable++
    :: break
    od
}

#ifdef WITHOUT_BLOCK_END
#define BLOCK_HAS_ROOM ((last + 1) % RANGE != 0)
#else
#define BLOCK_HAS_ROOM ((last + 1) % BLOCK != 0)
#endif

#ifdef WITHOUT_MARK
#define IS_PAST_MARK(tick) false
#else
#define IS_PAST_MARK(tick) (tick > mark)
#endif

#ifdef WITHOUT_DROPPING_SPARES
#define SPARE_IS_USELESS (spare == 0)
#else
#define SPARE_IS_USELESS (spare <= LARGER(BASE, LARGER(word, above)))
#endif

#ifdef WITHOUT_LAST_ID
#define LAST_ID 0
#else
#define LAST_ID last
#endif

#ifdef WITHOUT_RISING
#define IS_FRESH_TICK (TICK_OF(word) != tick)
#else
#define IS_FRESH_TICK (word < BASE)
#endif

proctype thread(byte own) {
    byte calls, last;            /* `last` is the seat's */
    byte bound;                  /* for the checks: what this call's IDs must exceed */
    byte after, above, tick, mark, lane, word, spare, spare_tick, taken;
    byte first, final;

begin:
    atomic {
        calls < CALLS && !SHARED.closed;
        SHARED.callers++;
        bound = LARGER(last, SHARED.highest_returned);
        if
        :: skip
#ifdef NEXT_AFTER
        :: choose(after, RANGE, (TICKS + 1) * RANGE - 1);
           bound = LARGER(bound, after)
#endif
        fi
    }

    /* mint_again. It reads no snapshot, and the counter may say anything. */
    atomic {
        if
        :: last != 0 && after == 0 && BLOCK_HAS_ROOM ->
            choose(lane, 0, LANES - 1);
            if
            :: SHARED.word[lane] == last ->
                first = last + 1;
                final = first;
                SHARED.word[lane] = final;
                goto give
            :: else -> lane = 0
            fi
        :: skip
        fi
    }

attempt:
    atomic {
        choose(tick, 1, TICKS);
        mark = SHARED.mark;
        above = LARGER(LAST_ID, after);
        if
        :: SHARED.refusal || tick <= SHARED.floor || IS_PAST_MARK(tick) ||
           (after > last && tick < TICK_OF(after)) -> goto leave
        :: else -> tick = LARGER(tick, TICK_OF(above))
        fi
    }

turn: /* of sleet_lanes_take */
    atomic {
        choose(lane, 0, WORDS - 1);
        word = SHARED.word[lane];
#ifndef WITHOUT_RISING
        tick = LARGER(tick, TICK_OF(word));
#endif
        if
        :: IS_PAST_MARK(tick) -> /* the permit is stale */
            lane = 0; word = 0; spare = 0; tick = 0; mark = 0;
            goto attempt
        :: else
        fi;

        if /* next_slot; 0 stands for none */
        :: IS_FRESH_TICK -> first = (lane < LANES -> BASE + lane * BLOCK : 0)
        :: else -> first = ((word + 1) % BLOCK != 0 -> word + 1 : 0)
        fi;
        if
        :: first > above
        :: first <= above && !SPARE_IS_USELESS -> first = BASE + spare % RANGE
        :: else ->
            lane = 0; word = 0; first = 0;
            if
            :: BASE + RANGE - 1 <= above -> goto leave
            :: else -> goto borrow
            fi
        fi;
        choose(final, first, first + BATCH - 1);
        final = (final / BLOCK == first / BLOCK -> final : first / BLOCK * BLOCK + BLOCK - 1)
    }

    atomic { /* commit */
        if
        :: SHARED.word[lane] == word ->
            CHECK(rising, final > word);
            SHARED.word[lane] = final;
            goto give
        :: lane = 0; word = 0; first = 0; final = 0;
            goto turn
        fi
    }

borrow:
    atomic {
        spare_tick = SHARED.spare_tick;
        taken = SHARED.spares_taken;
        if
        :: spare_tick > tick ->
            tick = spare_tick; spare_tick = 0; taken = 0;
            goto turn
        :: spare_tick <= tick && (spare_tick == tick -> taken : 0) == SPARES -> goto leave
        :: else
        fi
    }
    atomic {
        if
        :: SHARED.spare_tick == spare_tick && SHARED.spares_taken == taken ->
            taken = (spare_tick == tick -> taken : 0);
            SHARED.spare_tick = tick;
            SHARED.spares_taken = taken + 1;
            spare = BASE + (LANES + taken) * BLOCK;
            spare_tick = 0; taken = 0;
            goto turn
        :: else ->
            spare_tick = 0; taken = 0;
            goto borrow
        fi
    }

    /* Dead variables are cleared, here and above, so that they do not multiply the states. */
give:
    atomic {
        above = 0; tick = 0; mark = 0; lane = 0; word = 0; spare = 0
    }
    d_step {
        check_return(own, first, final, bound);
        calls++;
        last = (calls < CALLS -> final : 0);
        first = 0; final = 0; bound = 0; after = 0
    }
leave:
    atomic {
        bound = 0; after = 0; above = 0; tick = 0; mark = 0; spare = 0; spare_tick = 0; taken = 0;
        SHARED.callers--;
        goto begin
    }
}
