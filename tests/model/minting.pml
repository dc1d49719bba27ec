/* A minting thread: core/mint/mint.c, attempt in slow.c, and core/lanes/advance.c.
 *
 * A restartable sequence is a swap that may also fail for no reason, so one model serves both
 * commits. A call that is refused just ends: waiting is the same as calling again. */

#define SEGMENT generators[own]
#define BASE (tick * RANGE)

#ifdef WITHOUT_BLOCK_END
#define HAS_ROOM_AFTER(id) (((id) + 1) % RANGE != 0)
#else
#define HAS_ROOM_AFTER(id) (((id) + 1) % BLOCK != 0)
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
#define ABOVE after
#else
#define ABOVE LARGER(last, after)
#endif

#ifdef WITHOUT_RISING
#define IS_FRESH_TICK (TICK_OF(word) != tick)
#define WORD_IS_LATER false
#else
#define IS_FRESH_TICK (word < BASE)
#define WORD_IS_LATER (TICK_OF(word) > tick)
#endif

#ifdef WITHOUT_BORROWING_FOR_SHARED_WORD
#define FIRST_OF_TICK (BASE + lane % LANES * BLOCK)
#else
#define FIRST_OF_TICK (lane < LANES -> BASE + lane * BLOCK : 0)
#endif

#ifdef WITHOUT_TICK_OVER
#define TICK_IS_OVER false
#else
#define TICK_IS_OVER (spare_tick > tick)
#endif

#ifdef WITHOUT_SCALE_FLOOR
#define IS_ABOVE_FLOOR(word) true
#else
#define IS_ABOVE_FLOOR(word) (TICK_OF(word) > floor)
#endif

#ifdef WITHOUT_SCALE_LIMIT
#define SCALE_LIMIT TICKS
#else
#define SCALE_LIMIT mark
#endif

/* In core/mint/moment.c, for whichever thread: it may be stopped before it writes, for as long as
 * the claim takes to be lost and made again. Of a scale only `limit` is here, as the other words
 * may give any tick. */
proctype leave_scale(byte own) {
    byte floor, mark, lane;
    do
    :: d_step {
            !SEGMENT.refusal && SEGMENT.mark > SEGMENT.floor;
            floor = SEGMENT.floor;
            mark = SEGMENT.mark
        }
        atomic {
            choose(lane, 0, LANES - 1);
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

proctype thread(byte own) {
    byte calls, last; /* `last` is the thread cache's */
    byte bound;       /* for the checks: what this call's IDs must exceed */
    byte after, above, tick, ahead_in_tick, mark, lane, word, spare, spare_tick, taken;
    byte first, final;

begin:
    atomic {
        calls < CALLS && !SEGMENT.closed;
        SEGMENT.callers++;
        bound = LARGER(last, SEGMENT.highest_returned);
        if
        :: skip
#ifdef NEXT_AFTER
        :: choose(after, RANGE, (TICKS + 1) * RANGE - 1);
           bound = LARGER(bound, after)
#endif
        fi
    }

    /* The quick paths read no snapshot, and the counter, or the caller's time, may say anything. */
    atomic {
        if
        :: last != 0 && after == 0 && HAS_ROOM_AFTER(last) -> /* step_on */
            choose(lane, 0, WORDS - 1);
            if
            :: SEGMENT.word[lane] == last ->
                first = last + 1;
                final = first;
                SEGMENT.word[lane] = final;
                goto give
            :: else -> lane = 0
            fi
#ifdef SCALES
        :: choose(lane, 0, LANES - 1);
            mark = SEGMENT.limit[lane];
            if
            :: mark != 0 -> goto step_by_scale
            :: else -> lane = 0
            fi
#endif
        :: skip
        fi
    }

attempt:
    atomic {
        choose(tick, 1, TICKS);
        if
        :: tick > SEGMENT.floor /* the clock's */
#ifdef WITHOUT_FLOOR_FOR_OLD_TIMES
        :: skip
#else
        :: tick = LARGER(tick, SEGMENT.floor + 1) /* sleet_next_at's: earliest_tick */
#endif
        fi;
        mark = SEGMENT.mark;
        above = ABOVE;
        if
        :: SEGMENT.refusal || tick > TICKS || IS_PAST_MARK(tick) ||
           (after > last && tick < TICK_OF(after)) -> goto leave
        :: else -> tick = LARGER(tick, TICK_OF(above))
        fi
    }

turn: /* of sleet_lanes_take */
    atomic {
        if /* find_place */
        :: tick == ahead_in_tick -> lane = SHARED_WORD
        :: else -> choose(lane, 0, LANES + GUESTS - 1)
        fi;
        word = SEGMENT.word[lane];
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
        :: first <= above && lane != SHARED_WORD && above > word ->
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
        choose(final, first, first + BATCH - 1);
        final = (final / BLOCK == first / BLOCK -> final : first / BLOCK * BLOCK + BLOCK - 1)
    }

    atomic { /* sleet_commit_id */
        if
        :: SEGMENT.word[lane] == word ->
            CHECK(rising, final > word);
            SEGMENT.word[lane] = final;
            goto give
        :: lane = 0; word = 0; first = 0; final = 0;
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
            spare = BASE + (LANES + taken) * BLOCK;
            spare_tick = 0; taken = 0;
            goto turn
        :: else ->
            spare_tick = 0; taken = 0;
            goto borrow
        fi
    }

    /* The word is loaded and committed in one step: it only rises, so a commit that succeeds would
     * have loaded the same just before. */
step_by_scale:
    atomic {
        choose(tick, 1, SCALE_LIMIT);
        word = SEGMENT.word[lane];
        first = (word < FIRST_OF_TICK -> FIRST_OF_TICK : (HAS_ROOM_AFTER(word) -> word + 1 : 0));
        if
        :: first > ABOVE ->
            final = first;
            SEGMENT.word[lane] = final;
            goto give
        :: tick = 0; mark = 0; lane = 0; word = 0; first = 0;
            goto attempt
        fi
    }

give:
    atomic {
        above = 0; tick = 0; ahead_in_tick = 0; mark = 0; lane = 0; word = 0; spare = 0
    }
    d_step {
        check_return(own, first, final, bound);
        calls++;
        last = (calls < CALLS -> final : 0);
        first = 0; final = 0; bound = 0; after = 0
    }
leave:
    atomic {
        bound = 0; after = 0; above = 0; tick = 0; ahead_in_tick = 0; mark = 0;
        spare = 0; spare_tick = 0; taken = 0;
        SEGMENT.callers--;
        goto begin
    }
}
