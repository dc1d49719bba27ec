/* A minting thread. Lanes and streams are one kind of word, which one compare-and-swap advances.
 * A call that is refused just ends: waiting is the same as calling again. */

#define SEGMENT generators[own]
#define BASE (tick * RANGE)

#define HAS_ROOM_AFTER(id) (((id) + 1) % (WITHOUT_BLOCK_END -> RANGE : BLOCK) != 0)
#define IS_PAST_MARK(tick) (tick > mark && !WITHOUT_MARK)

#define SPARE_IS_USELESS \
    (WITHOUT_DROPPING_SPARES -> spare == 0 : spare <= LARGER(BASE, LARGER(word, above)))

#define ABOVE (on_stream || WITHOUT_LAST_ID -> after : LARGER(last, after))
#define IS_FRESH_TICK (WITHOUT_RISING -> TICK_OF(word) != tick : word < BASE)
#define WORD_IS_LATER (TICK_OF(word) > tick && !WITHOUT_RISING)

#define FIRST_OF_TICK \
    (lane < OWNERS || WITHOUT_BORROWING_FOR_SHARED_WORD -> BASE + lane % OWNERS * BLOCK : 0)

#define TICK_IS_OVER (spare_tick > tick && !WITHOUT_TICK_OVER)
#define IS_ABOVE_FLOOR(word) (TICK_OF(word) > floor || WITHOUT_SCALE_FLOOR)
#define SCALE_LIMIT (WITHOUT_SCALE_LIMIT -> (mark != 0 -> TICKS : 0) : mark)
#define IS_UNCHANGED (WITHOUT_SWAP -> SEGMENT.word[lane] != SEALED : SEGMENT.word[lane] == word)
#define IS_RAISED (option_after == 0 || word > option_after || WITHOUT_RAISING_ABOVE_AFTER)

/* The call may take any number of IDs from `first` on that its block has. */
inline choose_final() {
    choose(final, first, first + BATCH - 1);
    final = SMALLER(final, first / BLOCK * BLOCK + BLOCK - 1)
}

/* The keeper, or a slow call, renews a line. It may be stopped before it writes, for as long as the
 * claim takes to be lost and made again, so no voiding of scales is relied on. Of a scale only
 * `limit` is here, as the other words may give any tick. */
proctype renew(byte own) {
    byte floor, mark, lane;
    do
    :: d_step {
            !SEGMENT.refusal && SEGMENT.mark > SEGMENT.floor;
            floor = SEGMENT.floor;
            mark = SEGMENT.mark
        }
        atomic {
            choose(lane, 0, OWNERS - 1);
            mark = (IS_ABOVE_FLOOR(SEGMENT.word[lane]) -> mark : 0);
            lane = (mark != 0 -> lane : 0);
            floor = 0
        }
        d_step {
            SEGMENT.limit[lane] = (mark != 0 && !SEGMENT.closed -> mark : SEGMENT.limit[lane]);
            mark = 0; lane = 0
        }
    od
}

#define HIGHEST SEGMENT.highest_returned
#define IS_IN_ONE_ORDER (STRICT || on_stream)

proctype thread(byte own, option_after) {
    byte calls, last; /* `last` is the thread cache's */
    byte after, above, tick, ahead_in_tick, mark, lane, word, spare, spare_tick, taken;
    byte first, final;
    bool on_stream;
    byte bound; /* for the checks: what this call's IDs must exceed, */
    bool is_late; /* and whether a shutdown had returned when it began */

begin:
    atomic {
        calls < CALLS && (!SEGMENT.closed || SEGMENT.has_shut_down);
        SEGMENT.callers++;
        choose(on_stream, 0, STREAMS);
        if
        :: skip
#ifdef NEXT_AFTER
        :: choose(after, RANGE, (TICKS + 1) * RANGE - 1)
#endif
        fi;
        bound = LARGER((IS_IN_ONE_ORDER -> HIGHEST : last), LARGER(after, option_after));
        is_late = SEGMENT.has_shut_down;
        choose(lane, 0, LANES - 1);
        lane = (on_stream -> STREAM : lane);
        mark = SEGMENT.limit[lane]
    }

    /* The quick path reads only its line. The word is loaded and swapped in one step: it only rises,
     * so a swap that succeeds would have loaded the same just before. */
    atomic {
        word = SEGMENT.word[lane];
        choose(tick, 1, TICKS);
        first = (word < BASE -> (tick <= SCALE_LIMIT -> FIRST_OF_TICK : 0)
                             : (HAS_ROOM_AFTER(word) -> word + 1 : 0));
        if
        :: word != SEALED && first > ABOVE && IS_RAISED ->
            choose_final();
            SEGMENT.word[lane] = final;
            goto give
        :: first = 0; lane = 0; word = 0; tick = 0; mark = 0
        fi;
        after = LARGER(after, option_after)
    }

attempt:
    atomic {
        choose(tick, 1, TICKS);
        if
        :: tick > SEGMENT.floor /* the clock's */
#if WITHOUT_FLOOR_FOR_OLD_TIMES
        :: skip
#else
        :: tick = LARGER(tick, SEGMENT.floor + 1) /* sleet_next_at's: earliest_tick */
#endif
        fi;
        mark = SEGMENT.mark;
        above = ABOVE;
        if
        :: SEGMENT.closed || SEGMENT.refusal || tick > TICKS || IS_PAST_MARK(tick) ||
           (after > last && tick < TICK_OF(after)) -> goto leave
        :: else -> tick = LARGER(tick, TICK_OF(above))
        fi
    }

turn: /* of sleet_lanes_take */
    atomic {
        if
        :: on_stream -> lane = STREAM
        :: !on_stream && (GUESTS || tick == ahead_in_tick) -> lane = SHARED_WORD
        :: !on_stream && tick != ahead_in_tick -> choose(lane, 0, LANES - 1)
        fi;
        word = SEGMENT.word[lane];
        if
        :: word == SEALED -> lane = 0; word = 0; goto leave
        :: else
        fi;
        if
        :: WORD_IS_LATER ->
            tick = TICK_OF(word); ahead_in_tick = 0; lane = 0; word = 0;
            goto turn
        :: !WORD_IS_LATER && IS_PAST_MARK(tick) -> /* SLEET_FENCE_STALE */
            lane = 0; word = 0; spare = 0; tick = 0; mark = 0;
            goto attempt
        :: else
        fi;

        /* next_slot; 0 stands for none */
        first = (IS_FRESH_TICK -> FIRST_OF_TICK : ((word + 1) % BLOCK != 0 -> word + 1 : 0));
        if
        :: first > above
#ifdef SEEK_SHARED_SPARE
            ; CHECK(never_shares_spare, tick != ahead_in_tick || word == last)
#endif
        :: first <= above && !on_stream && lane != SHARED_WORD && above > word ->
            ahead_in_tick = tick; lane = 0; word = 0; first = 0;
            goto turn
        :: else ->
            if
            :: !SPARE_IS_USELESS -> first = BASE + spare % RANGE
            :: else ->
                lane = 0; word = 0; first = 0;
                if
                :: BASE + RANGE - 1 <= above -> goto leave
                :: else -> goto borrow
                fi
            fi
        fi;
        choose_final()
    }

    atomic { /* the swap */
        if
        :: IS_UNCHANGED ->
            CHECK(rising, final > word);
            SEGMENT.word[lane] = final;
            goto give
        :: else ->
            lane = 0; word = 0; first = 0; final = 0;
            goto turn
        fi
    }

borrow:
    atomic {
        spare_tick = SEGMENT.spare_tick;
        taken = SEGMENT.spares_taken;
        if
        :: TICK_IS_OVER ->
            tick = spare_tick; ahead_in_tick = 0; spare_tick = 0; taken = 0;
            goto turn
        :: !TICK_IS_OVER && (spare_tick == tick -> taken : 0) == SPARES -> goto leave
        :: else
        fi
    }
    atomic {
        if
        :: SEGMENT.spare_tick == spare_tick && SEGMENT.spares_taken == taken ->
            taken = (spare_tick == tick -> taken : 0);
            SEGMENT.spare_tick = tick;
            SEGMENT.spares_taken = taken + 1;
            spare = BASE + (OWNERS + taken) * BLOCK;
            spare_tick = 0; taken = 0;
            goto turn
        :: else ->
            spare_tick = 0; taken = 0;
            goto borrow
        fi
    }

give:
    atomic {
        above = 0; tick = 0; ahead_in_tick = 0; mark = 0; lane = 0; word = 0; spare = 0
    }
    d_step {
        for (each : first .. final) {
            REQUIRE(unique, !returned[each]);
            returned[each] = true
        }
        CHECK(fenced, TICK_OF(final) <= durable_mark);
        CHECK(ordered, first > bound);
        CHECK(refused, !is_late);
#ifdef SEEK_DISPLACED
        CHECK(never_displaced, holder == own || holder == NOBODY);
#endif
        HIGHEST = (IS_IN_ONE_ORDER -> LARGER(HIGHEST, final) : HIGHEST);
        calls++;
        last = (calls == CALLS -> 0 : (on_stream -> last : final));
        first = 0; final = 0; bound = 0; after = 0
    }
leave:
    atomic {
        bound = 0; after = 0; above = 0; tick = 0; ahead_in_tick = 0; mark = 0;
        spare = 0; spare_tick = 0; taken = 0; on_stream = false; is_late = false;
        SEGMENT.callers--;
        goto begin
    }
}
