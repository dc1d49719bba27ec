/* A thread's run: the IDs that it has taken from a lane with one swap, and hands out from its cache.
 *
 * The thread shares its cache with its signal handlers, which may run between any two of its steps.
 * With FORK, it forks between two calls, and the child goes on with a copy of the cache and the same
 * lanes, as with `share`. With REOPEN, the generator is shut down at any time, and another, with
 * another machine ID, opens at its address. With STRICT, a second thread mints on the one lane.
 * Every reading of the clock, and every time that a caller gives, is of any tick. The fence is left
 * to generators.pml, where a run is a batch. */
#include "common.pml"

#ifndef CALLS /* of each thread */
#define CALLS 4
#endif
#ifndef SIGNALS
#define SIGNALS 0
#endif
#ifndef TICKS
#define TICKS 2
#endif
#ifndef BLOCK
#define BLOCK 5
#endif
#ifdef STRICT
#define LANES 1
#else
#define LANES 2
#endif

#define RANGE (LANES * BLOCK)
#define PER_MACHINE ((TICKS + 1) * RANGE)
#define MACHINE_OF(id) ((id) / PER_MACHINE)
#define TICK_OF(id) ((id) % PER_MACHINE / RANGE)
#define ROOM_AFTER(id) (BLOCK - 1 - (id) % BLOCK)
#define SEALED 255

typedef Cache {
    byte serial, last;
    byte position, remaining; /* one word: the run */
    byte window;              /* the run's tick */
    byte used                 /* in that tick, since the thread last left a run unfinished */
}
Cache caches[2];
#define CACHE caches[own]

byte words[LANES], machine;
byte serial[2] = 1, serials = 1; /* of each process, and the last that was given out */
bool is_shut, in_call, in_handler;

/* For the checks. */
bit returned[2 * PER_MACHINE];
byte highest[2];
byte taken[TICKS + 1], given[TICKS + 1];
hidden byte unique, ordered, timely, closed, current, thrifty, never_runs;

#if WITHOUT_FRESH_SERIAL
#define NEW_SERIAL(process) serial[process] = 1
#else
#define NEW_SERIAL(process) serials++; serial[process] = serials
#endif

#define POSITION_OF(id) (WITHOUT_WHOLE_POSITION -> (id) % RANGE : id)

#define HAS_IDS (remaining > 0 && (remaining <= BLOCK || WITHOUT_RUN_MAX))

#if WITHOUT_OWN_WORD /* the run is known only by its end */
#define NEXT_IN_RUN (last != 0 && last < position + remaining -> last + 1 : 0)
#elif WITHOUT_DROPPING
#define NEXT_IN_RUN (remaining > 0 -> position + 1 : 0)
#else
#define NEXT_IN_RUN (HAS_IDS && position == POSITION_OF(last) -> last + 1 : 0)
#endif

#define RUN_IS_UNCHANGED \
    (CACHE.position == position && CACHE.remaining == remaining || WITHOUT_COMPARING)

#define IS_IN_WINDOW (tick == CACHE.window || WITHOUT_WINDOW)

#if defined(STRICT) && !WITHOUT_EXCEPTING_STRICT
#define MORE_MAX 0
#elif WITHOUT_THRIFT
#define MORE_MAX ROOM_AFTER(id)
#else
#define MORE_MAX (CACHE.window != TICK_OF(id) -> 0 : SMALLER(CACHE.used, ROOM_AFTER(id)))
#endif

#define IS_UNFINISHED (CACHE.remaining > 0 && !WITHOUT_STARTING_OVER)

#ifdef STRICT
#define HIGHEST highest[0]
#else
#define HIGHEST highest[own]
#endif

#define IS_HANDLER (_pid == 2)

proctype caller(byte own, calls) provided (IS_HANDLER || !in_handler) {
    byte tick, bound, last, position, remaining, id, more;
    bool is_plain, is_late;

begin:
    atomic {
        calls > 0 && (!IS_HANDLER || in_call);
        calls--;
        in_handler = IS_HANDLER;
        in_call = in_call || own == 0;
        choose(tick, 1, TICKS);
        choose(is_plain, 0, 1); /* or else a batch, or a call with a given ID */
        bound = (IS_HANDLER -> 0 : HIGHEST);
        is_late = is_shut;
        if
        :: CACHE.serial == serial[own] && serial[own] != 0
        :: else -> /* the slow path */
            if
            :: is_shut -> goto leave
            :: !is_shut && serial[own] == 0 -> NEW_SERIAL(own)
            :: else
            fi;
            CACHE.serial = serial[own];
            CACHE.last = (MACHINE_OF(CACHE.last) == machine -> CACHE.last : 0);
            CACHE.position = 0; CACHE.remaining = 0; CACHE.window = 0; CACHE.used = 0
        fi
    }
    atomic { is_plain = is_plain && IS_IN_WINDOW; last = CACHE.last }
    atomic {
        position = CACHE.position; remaining = CACHE.remaining;
        id = (is_plain -> NEXT_IN_RUN : 0);
        if
        :: id == 0 -> position = 0; remaining = 0; goto swap
        :: else
        fi
    }
    atomic { /* one addition, which needs no lock: only this thread's handlers write the word */
        id = (RUN_IS_UNCHANGED -> id : 0);
#if WITHOUT_OWN_WORD
        CACHE.last = (id != 0 -> id : CACHE.last);
#else /* It is made even if the run has changed. On an empty one, the count wraps and borrows. */
        CACHE.position = CACHE.position + (CACHE.remaining > 0);
        CACHE.remaining = (CACHE.remaining + 255) % 256;
#endif
        position = 0; remaining = 0;
#ifdef SEEK_RUN
        CHECK(never_runs, id == 0 || !IS_HANDLER);
#endif
        if
        :: id == 0 -> goto swap
        :: else
        fi
    }
    atomic { CACHE.last = id; goto give }

    /* The word only rises, so a swap that succeeds would have loaded the same just before. */
swap:
    atomic {
        choose(position, 0, LANES - 1);
        id = LARGER(machine * PER_MACHINE + tick * RANGE + position * BLOCK, words[position] + 1);
        if
        :: words[position] == SEALED || id <= last || id / BLOCK % LANES != position ||
           (id % BLOCK == 0 && TICK_OF(id) != tick) -> goto leave
        :: else
        fi;
        CACHE.used = (IS_UNFINISHED || CACHE.window != TICK_OF(id) -> 0 : CACHE.used);
        more = (is_plain -> MORE_MAX : 0);
        words[position] = id + more;
#ifdef THRIFT
        taken[TICK_OF(id)] = taken[TICK_OF(id)] + 1 + more;
#endif
        position = 0; last = 0
    }
    CACHE.last = id;
#if !WITHOUT_WINDOW_FIRST
    CACHE.window = TICK_OF(id);
#endif
    d_step {
#if WITHOUT_DROPPING || WITHOUT_OWN_WORD
        CACHE.position = (more > 0 -> id : CACHE.position);
        CACHE.remaining = (more > 0 -> more : CACHE.remaining)
#else
        CACHE.position = (more > 0 -> POSITION_OF(id) : 0);
        CACHE.remaining = more
#endif
    }
#if WITHOUT_WINDOW_FIRST
    CACHE.window = TICK_OF(id);
#endif

give:
    atomic {
        REQUIRE(unique, !returned[id]);
        returned[id] = true;
        CHECK(closed, !is_late);
        CHECK(current, MACHINE_OF(id) == machine);
        CHECK(ordered, id > bound);
        CHECK(timely, TICK_OF(id) >= tick);
#ifdef THRIFT
        given[TICK_OF(id)]++;
        CHECK(thrifty, taken[TICK_OF(id)] <= 2 * given[TICK_OF(id)]);
#endif
        HIGHEST = (IS_HANDLER -> HIGHEST : LARGER(HIGHEST, id));
        CACHE.used++;
        goto leave
    }
leave:
    atomic {
        tick = 0; bound = 0; last = 0; position = 0; id = 0; more = 0;
        is_plain = false; is_late = false;
        in_call = in_call && (IS_HANDLER || own != 0);
        in_handler = false;
        goto begin
    }
}

proctype fork() {
    atomic {
        !in_call;
        caches[1].serial = caches[0].serial; caches[1].last = caches[0].last;
        caches[1].position = caches[0].position; caches[1].remaining = caches[0].remaining;
        caches[1].window = caches[0].window; caches[1].used = caches[0].used;
        highest[1] = highest[0];
#if !WITHOUT_WIPING
        serial[1] = 0;
#endif
        run caller(1, 1)
    }
    d_step { serial[1] == 0; NEW_SERIAL(1) } /* another of the child's threads calls first */
}

proctype reopen() {
    d_step {
#if !WITHOUT_ENDING_AT_SHUTDOWN
        serial[0] = 0;
#endif
        words[0] = SEALED; words[LANES - 1] = SEALED; is_shut = true
    }
    d_step {
        !in_call;
        machine++; words[0] = 0; words[LANES - 1] = 0; highest[0] = 0; is_shut = false;
        NEW_SERIAL(0)
    }
}

init {
    atomic {
        run caller(0, CALLS);
        run caller(0, SIGNALS);
#ifdef STRICT
        run caller(1, 1);
#endif
#ifdef FORK
        run fork();
#endif
#ifdef REOPEN
        run reopen()
#endif
    }
}
