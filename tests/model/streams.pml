/* A stream beside a CPU's lane, and sleet_shutdown: sleet_inline.h, core/mint/streams.c and
 * shutdown.c, and core/segment/scales.c.
 *
 * A tick has three blocks: the lane's, the stream's, and a spare. With SHARED_WORD the stream has
 * none, as with streams=0. Every reading of the clock gives any tick. Between the generator's claims
 * and after its shutdown, a rival takes the machine ID and mints in all the ticks that it may. */
#include "common.pml"

#ifndef CALLS /* of each of the two threads on the stream */
#define CALLS 1
#endif
#ifndef CLAIMS
#define CLAIMS 1
#endif
#ifndef TICKS
#define TICKS 2
#endif
#ifndef AFTER /* the option, with `share` */
#define AFTER 0
#endif

#define BLOCK 2
#define RANGE (3 * BLOCK)
#define TICK_OF(id) ((id) / RANGE)
#define HAS_ROOM_AFTER(id) (((id) + 1) % BLOCK != 0)
#define SEALED 255

#if !defined(SHARED_WORD)
#define HAS_BLOCK true
#define OWN_SLOT BLOCK
#elif defined(WITHOUT_BORROWING)
#define HAS_BLOCK true
#define OWN_SLOT 0
#else
#define HAS_BLOCK false
#define OWN_SLOT 0
#endif

#ifdef WITHOUT_SCALE_FLOOR
#define MAY_RENEW true
#else
#define MAY_RENEW (TICK_OF(stream) > seen_floor)
#endif

byte durable_mark;
bool held, rivals[TICKS + 1], used[TICKS + 1];
byte floor, mark; /* of the published snapshot */
bool refusal = true;

byte stream = 1, lane = 1; /* the words */
byte limit;                /* of the stream's scale, as a tick */
byte spare_tick;           /* the last whose spare was taken */
bool shut, lanes_used;     /* the generator's `life` */

bit returned[(TICKS + 1) * RANGE];
byte highest_returned; /* by the stream */
bool shutdown_returned;
hidden byte unique, ordered, closed, never_lowered;

inline give(id) {
    REQUIRE(unique, !returned[id] && !rivals[TICK_OF(id)]);
    returned[id] = true;
    used[TICK_OF(id)] = true
}

proctype rival() {
    do
    :: d_step {
        !held && durable_mark < TICKS;
        durable_mark++;
        REQUIRE(unique, !used[durable_mark]);
        rivals[durable_mark] = true
    }
    od
}

proctype keeper() {
    byte claims, last;
    do
    :: d_step {
        !held && claims < CLAIMS;
        claims++; held = true; floor = LARGER(LARGER(floor, mark), durable_mark); refusal = false
    }
    :: d_step {
        held && LARGER(mark, floor) < TICKS;
        mark = LARGER(mark, floor) + 1; durable_mark = LARGER(durable_mark, mark)
    }
    :: held -> held = false; refusal = true /* the loss is published later */
#ifdef SHUTDOWN
    :: break
#endif
    od;

#ifdef SHUTDOWN
    shut = true;
#ifdef WITHOUT_SEAL
    last = stream;
#else
    d_step { last = stream; stream = SEALED }
#endif
#ifdef WITHOUT_LEAVING_THE_MARK
    d_step { last = LARGER(last, lane); lane = SEALED }
#else
    last = (lanes_used -> SEALED : last);
#endif
    d_step {
#ifdef SEEK_LOWERING
        CHECK(never_lowered, !held || last == SEALED || LARGER(TICK_OF(last), floor) >= durable_mark);
#endif
        durable_mark = (held && last != SEALED -> LARGER(TICK_OF(last), floor) : durable_mark);
        held = false; shutdown_returned = true; last = 0; claims = 0
    }
#endif
}

/* The keeper or any caller. It may be stopped before it writes, for as long as the claim takes to be
 * lost and made again. Of a scale only `limit` is here, as the other words may give any tick. */
proctype renew() {
    byte seen_floor, seen_mark;
    do
    :: d_step { !refusal && mark > floor; seen_floor = floor; seen_mark = mark }
       d_step { seen_mark = (MAY_RENEW && HAS_BLOCK -> seen_mark : 0); seen_floor = 0 }
       d_step { limit = (seen_mark != 0 -> seen_mark : limit); seen_mark = 0 }
    od
}

#define FORGET word = 0; tick = 0; id = 0; seen_mark = 0

/* A swap that fails, or a call that has to wait, just begins again. */
proctype streamer(byte after) {
    byte calls, bound, word, tick, id, seen_mark;
    bool is_late, found;
#ifdef WITHOUT_RAISING_ABOVE_AFTER
    found = true;
#endif

begin:
    atomic {
        calls < CALLS;
        FORGET;
        bound = LARGER(highest_returned, after); is_late = shutdown_returned;
        word = stream;
        found = found || word > after; /* sleet_stream_find; or else its slow call follows */
        choose(tick, 1, TICKS)
    }
    if
    :: atomic { /* sleet_line_next */
            found && word != SEALED;
            if
            :: tick <= TICK_OF(word) && HAS_ROOM_AFTER(word) -> id = word + 1
            :: tick > TICK_OF(word) && tick <= limit -> id = tick * RANGE + OWN_SLOT
            :: else -> goto begin
            fi
        }
    :: atomic { /* the slow path */
            tick = LARGER(tick, TICK_OF(word));
            if
            :: shut || refusal || tick <= floor || tick > mark -> goto begin
            :: else
            fi;
            id = (tick > TICK_OF(word) -> (HAS_BLOCK -> tick * RANGE + OWN_SLOT : 0)
                                       : (HAS_ROOM_AFTER(word) -> word + 1 : 0))
        }
        atomic {
            if
            :: id > after
            :: id <= after && spare_tick < tick && tick * RANGE + 2 * BLOCK > LARGER(word, after) ->
                spare_tick = tick; id = tick * RANGE + 2 * BLOCK
            :: else -> goto begin
            fi
        }
    fi;
    atomic {
        if
#ifdef WITHOUT_SWAP
        :: stream != SEALED
#else
        :: stream == word
#endif
        :: else -> goto begin
        fi;
        d_step {
            stream = id;
            give(id);
            CHECK(ordered, id > bound);
            CHECK(closed, !is_late);
            highest_returned = LARGER(highest_returned, id);
            calls++; FORGET; bound = 0
        }
        goto begin
    }
}

/* One ID on the lane, by a restartable sequence: nothing stops its store once it has compared. */
proctype on_lane() {
    byte tick;
#ifdef WITHOUT_FLAG_FIRST
    !shut;
    lanes_used = true;
#else
    lanes_used = true;
    !shut;
#endif
    atomic { choose(tick, 1, TICKS); !refusal && floor < tick && tick <= mark }
    lane != SEALED;
    d_step { lane = tick * RANGE; give(lane); tick = 0 }
}

init {
    atomic {
        run rival(); run keeper(); run renew(); run streamer(AFTER); run streamer(0);
#ifdef LANE
        run on_lane()
#endif
    }
}
