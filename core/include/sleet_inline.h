/* The quick paths of minting, which <sleet.h> compiles into the caller. A jump into the library is
 * much of the cost of a call whose code has left the CPU's caches. The library runs the same
 * arithmetic from this header.
 *
 * Each path checks the format of what it reads, and gives 0 in every case that it does not know.
 * The caller then calls the library. So a program that was built with this header runs on every
 * later library. Only the last section is for callers. */
#ifndef SLEET_INLINE_H
#define SLEET_INLINE_H

#include "sleet.h"

/* Addresses are calculated so that none is loaded, and all of it is safe in a signal handler. */
/* NOLINTBEGIN(performance-no-int-to-ptr,bugprone-signal-handler,cert-sig30-c) */
#pragma GCC diagnostic \
    push /* it is compiled with the caller's warnings, among the caller's names */
#pragma GCC diagnostic ignored "-Wshadow"
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
extern "C" {
#else
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

#define SLEET_QUICK static __inline__ __attribute__((always_inline, unused))
#define SLEET_RARELY(condition) __builtin_expect(!!(condition), 0)
#ifndef SLEET_MUTATED /* a fault that the simulation can switch on */
#define SLEET_MUTATED(name) 0
#endif

/* ---- The three cache lines that a call may touch --------------------------------------------- */

/* A stream, or a CPU's lane: the last ID, and the tick scale that leads to the next.
 *
 * Every release lets 64 bytes be read at a stream's address, and has SLEET_LINE_FORMAT in bits 8 to
 * 15 of `shape` only if they mean what they do here. */
struct sleet_stream {
    uint64_t word;            /* the last ID */
    uint64_t limit;           /* the line's first ID in the last tick that it may enter, or 0 */
    uint64_t tick;            /* a tick, */
    uint64_t count;           /* the counter at its start, */
    uint64_t span;            /* for how many counts from there the scale holds, */
    uint64_t ticks_per_count; /* and the counter's rate, times 2^64 */
    uint64_t shape;           /* mask of an ID's place in its block << 16 | format << 8 | shift */
    uint64_t checksum;        /* of the six before: they may be read while they are renewed */
};
enum { SLEET_LINE_FORMAT = 1 };

/* The same line, shared between processes. A fork or a shutdown cannot zero its word, so it may be
 * used only while the process's line has a serial. */
enum { SLEET_LINE_FORMAT_SHARED = 3 };

/* What one process knows of a generator. A fork zeroes it. Every release lets it be read, and has
 * `tick_ns` above 0 only if it means what it does here. */
struct sleet_process_line {
    uint64_t serial; /* never used twice in a process or its children; 0 after a shutdown */
    uint64_t cpus;   /* CPUs below this number have a line */
    uint64_t step;   /* from one ID of a block to the next */
    uint64_t epoch_ns;
    uint64_t tick_ns;
};

/* Set in a serial if the CPU has `rdpid`, the clock is the counter, and the lanes lie in place. */
#define SLEET_SERIAL_INLINE (UINT64_C(1) << 63)

/* What one thread keeps for one generator. */
struct sleet_cache {
    uint64_t serial; /* the rest is about the generator while this is its serial */
    uint64_t last;   /* the thread's last ID */
    /* IDs that the thread has taken ahead: the last one that it has handed out, shifted up by
     * SLEET_RUN_BITS, plus how many are left. */
    uint64_t run;
    /* A call is part of a burst from `since` on, for as long as that `lasts`: by the counter, or by
     * the time that the caller gives. A burst with a run ends with the run's tick. */
    uint64_t since;
    uint64_t lasts;
    uint64_t used; /* how many IDs the burst has taken in the tick of `last` */
};

enum {
    /* The low byte of a generator's address is the offset of its threads' cache among the static
     * ones. The process's line lies in the page below it, and each CPU's lane one more page below.
     */
    SLEET_PAGE = 4096,
    SLEET_STATIC_CACHES = 4,

    SLEET_RUN_MAX = 127,
    SLEET_RUN_BITS = 8,
    SLEET_BURST_GAP = 4096, /* the longest between two calls of a burst, in counts or nanoseconds */
    SLEET_BURST_SINGLES = 4 /* so many IDs of a burst are minted here; the library takes runs */
};

/* ---- The CPU's part -------------------------------------------------------------------------- */

#ifndef SLEET_OWN_INSTRUCTIONS /* the simulation has */

/* Both are relaxed: a word is the whole of its own meaning, and publishes no other data. */
SLEET_QUICK uint64_t sleet_line_load(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes to it */
SLEET_QUICK int sleet_line_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
    return __atomic_compare_exchange_n(word, &expected, desired, 0, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

/* Where there is no counter, no line has SLEET_LINE_FORMAT. */
SLEET_QUICK uint64_t sleet_read_counter(void)
{
    uint64_t count = 0;
#if defined(__x86_64__)
    count = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(count));
#endif
    return count;
}

#ifdef __x86_64__
#define SLEET_TAKES_RUNS 1

/* Older CPUs lack the instruction: see SLEET_SERIAL_INLINE. */
SLEET_QUICK uint64_t sleet_read_cpu(void)
{
    uint64_t node_and_cpu;
    __asm__ __volatile__("rdpid %0" : "=r"(node_and_cpu));
    return node_and_cpu & 0xfff;
}

/* A cache is known by its distance from the thread pointer, and only assembly reaches it. So no
 * compiler can keep its address while a fiber moves to another thread. */
SLEET_QUICK uint64_t sleet_cache_load(uintptr_t place)
{
    uint64_t value;
    __asm__ __volatile__("mov {%%fs:%1, %0|%0, fs:%1}" : "=r"(value) : "m"(*(uint64_t *)place));
    return value;
}

SLEET_QUICK void sleet_cache_store(uintptr_t place, uint64_t value)
{
    __asm__ __volatile__("mov {%1, %%fs:%0|fs:%0, %1}" : "=m"(*(uint64_t *)place) : "r"(value));
}

/* It needs no lock: only a signal handler can race with it, and none runs inside an instruction. */
SLEET_QUICK uint64_t sleet_cache_add(uintptr_t place, uint64_t value)
{
    __asm__ __volatile__("xadd {%0, %%fs:%1|fs:%1, %0}" : "+r"(value), "+m"(*(uint64_t *)place));
    return value;
}

SLEET_QUICK uintptr_t sleet_cache_base(void)
{
    uintptr_t thread_pointer;
    __asm__ __volatile__("mov {%%fs:0, %0|%0, qword ptr fs:[0]}" : "=r"(thread_pointer));
    return thread_pointer;
}

/* A program defines the caches itself, so that their distance is a constant in its code, and its
 * definition overrides the library's. The names have a version, since a later library may need
 * more room. The second symbol tells all copies of the library which caches are taken. The
 * linker must keep only one of a program's definitions, which gcc can ask for only in assembly. */
#ifdef __clang__
#define SLEET_ONCE __attribute__((selectany, used, aligned(64), visibility("default")))
#define SLEET_DEFINE_CACHES                                                        \
    SLEET_ONCE __thread struct sleet_cache sleet_caches_1[SLEET_STATIC_CACHES] = { \
        {0, 0, 0, 0, 0, 0}};                                                       \
    SLEET_ONCE uint64_t sleet_cache_owners_1[2] = {0}
#else
#define SLEET_WEAK_SYMBOL(name, section, flags, size)                                      \
    ".ifndef " name "\n.pushsection " section "." name ",\"" flags "\",@nobits," name      \
    ",comdat\n.weak " name "\n.type " name ",@object\n.size " name "," size "\n.balign 64" \
    "\n" name ":\n.zero " size "\n.popsection\n.endif\n"
#define SLEET_DEFINE_CACHES                                             \
    __asm__(SLEET_WEAK_SYMBOL("sleet_caches_1", ".tbss", "awTG", "192") \
                SLEET_WEAK_SYMBOL("sleet_cache_owners_1", ".bss", "awG", "16"))
#endif

/* In a shared object, reaching a thread-local variable may allocate. */
#if !defined(__PIC__) || defined(__PIE__)
#define SLEET_INLINE_LANES 1
SLEET_DEFINE_CACHES; /* NOLINT(misc-definitions-in-headers) */

SLEET_QUICK uintptr_t sleet_static_caches(void)
{
    uintptr_t distance;
    __asm__("lea {sleet_caches_1@tpoff, %0|%0, [sleet_caches_1@tpoff]}" : "=r"(distance));
    return distance;
}
#endif

#else /* On other CPUs only the library uses a cache, and knows it by its address. */
#define SLEET_TAKES_RUNS 0
#define sleet_read_cpu() UINT32_MAX
#define sleet_cache_load(place) (*(volatile uint64_t *)(place))
#define sleet_cache_store(place, value) ((void)(*(volatile uint64_t *)(place) = (value)))
#define sleet_cache_add(place, value) 0
#define sleet_cache_base() 0
#endif
#endif

/* ---- From a line to its next ID -------------------------------------------------------------- */

/* A plain sum would miss a mix of two scales that end at one count, as most do. */
SLEET_QUICK uint64_t sleet_line_mix(uint64_t sum, uint64_t word)
{
    return (sum << 19 | sum >> 45) + word;
}

struct sleet_line_time {
    uint64_t tick;
    uint64_t passed; /* how much of the tick, times 2^64 */
    uint64_t ticks_per_count;
    uint64_t limit;
};

/* Whether the scale holds when the counter reads `now`. The loads need no order: the checksum shows
 * a mix of two scales, and uniqueness rests on `limit` alone. */
SLEET_QUICK int sleet_line_read(const sleet_stream *line, uint64_t shape, uint64_t now,
                                struct sleet_line_time *time)
{
    uint64_t sum = sleet_line_load(&line->count), span = sleet_line_load(&line->span);
    __extension__ unsigned __int128 counts = now - sum;
    if (SLEET_RARELY(counts >= span))
        return 0;
    uint64_t rate = sleet_line_load(&line->ticks_per_count), tick = sleet_line_load(&line->tick);
    sum = sleet_line_mix(sleet_line_mix(sleet_line_mix(sum, span), rate), tick);
    time->tick = tick + (uint64_t)(counts * rate >> 64);
    time->passed = (uint64_t)(counts * rate);
    time->ticks_per_count = rate;
    time->limit = sleet_line_load(&line->limit);
    sum = sleet_line_mix(sleet_line_mix(sum, shape), time->limit);
    return !SLEET_RARELY(sum != sleet_line_load(&line->checksum));
}

/* One step on from `word`, or 0 if its block ends there. */
SLEET_QUICK uint64_t sleet_line_step(uint64_t word, uint64_t shape)
{
    uint64_t mask = shape >> 16, id = word + (mask & -mask);
    return SLEET_RARELY(!(id & mask)) ? 0 : id;
}

/* The ID that follows `word`, in `tick` or in the word's own if that is later. 0 if there is none.
 */
SLEET_QUICK uint64_t sleet_line_enter(uint64_t word, uint64_t shape, uint64_t tick, uint64_t limit)
{
    uint64_t shift = shape & 63, last_tick = limit >> shift;
    if (tick <= word >> shift)
        return sleet_line_step(word, shape);
    /* A fork or a shutdown may have zeroed the word. */
    if (SLEET_RARELY(tick > last_tick || !word) && !(SLEET_MUTATED(past_limit) && limit && word))
        return 0;
    return limit - ((last_tick - tick) << shift);
}

/* The ID that follows `word` when the counter reads `now`, or 0 if the line cannot tell. */
SLEET_QUICK uint64_t sleet_line_next(const sleet_stream *line, uint64_t word, uint64_t shape,
                                     uint64_t now)
{
    struct sleet_line_time time;
    if (SLEET_RARELY(!sleet_line_read(line, shape, now, &time)))
        return 0;
    return sleet_line_enter(word, shape, time.tick, time.limit);
}

/* The same for a time that the caller gives, in nanoseconds since the epoch. The clock is read only
 * to see that it has reached a new tick. */
SLEET_QUICK uint64_t sleet_line_next_at(const sleet_stream *line, uint64_t word, uint64_t shape,
                                        uint64_t given_ns, uint64_t tick_ns,
                                        uint64_t (*clock)(void))
{
    struct sleet_line_time time;
    if (!SLEET_RARELY(given_ns >= ((word >> (shape & 63)) + 1) * tick_ns))
        return SLEET_RARELY(!sleet_line_load(&line->span)) ? 0 : sleet_line_step(word, shape);
    uint64_t tick = given_ns / tick_ns;
    if (SLEET_RARELY(!sleet_line_read(line, shape, clock(), &time) ||
                     (tick > time.tick && !SLEET_MUTATED(given_time_trusted))))
        return 0;
    return sleet_line_enter(word, shape, tick, time.limit);
}

/* ---- A thread's cache ------------------------------------------------------------------------ */

#define SLEET_CACHED(cache, field) ((cache) + offsetof(struct sleet_cache, field))

SLEET_QUICK int sleet_is_in_burst(uintptr_t cache, uint64_t now)
{
    return now - sleet_cache_load(SLEET_CACHED(cache, since)) <
               sleet_cache_load(SLEET_CACHED(cache, lasts)) ||
           SLEET_MUTATED(run_outlasts_tick);
}

/* The next ID of the thread's run, or 0. The run alone says which IDs are left, and one instruction
 * takes from it, so a late store of `last` can only end it. If a signal handler has changed the run
 * meanwhile, that instruction may take from an empty one. The count then wraps past SLEET_RUN_MAX.
 */
SLEET_QUICK uint64_t sleet_take_from_run(uintptr_t cache, uint64_t step)
{
    uint64_t last = sleet_cache_load(SLEET_CACHED(cache, last));
    uint64_t run = sleet_cache_load(SLEET_CACHED(cache, run));
    if (SLEET_RARELY(run - (last << SLEET_RUN_BITS) - 1 >= SLEET_RUN_MAX))
        return 0;
    uint64_t found = sleet_cache_add(SLEET_CACHED(cache, run), (step << SLEET_RUN_BITS) - 1);
    if (SLEET_RARELY(found != run) && !SLEET_MUTATED(run_in_two_steps))
        return 0;
    sleet_cache_store(SLEET_CACHED(cache, last), last + step);
    return last + step;
}

/* Notes an ID that a swap has given. Any run ends with the first store. */
SLEET_QUICK void sleet_cache_note(uintptr_t cache, uint64_t id, uint64_t used, uint64_t now,
                                  uint64_t lasts)
{
    sleet_cache_store(SLEET_CACHED(cache, last), id);
    sleet_cache_store(SLEET_CACHED(cache, used), used);
    sleet_cache_store(SLEET_CACHED(cache, since), now);
    sleet_cache_store(SLEET_CACHED(cache, lasts), lasts);
    sleet_cache_store(SLEET_CACHED(cache, run), 0);
}

/* ---- Whole calls ----------------------------------------------------------------------------- */

SLEET_QUICK const struct sleet_process_line *sleet_process_line_of(const sleet *gen)
{
    return (const struct sleet_process_line *)(((uintptr_t)gen & -(uintptr_t)SLEET_PAGE) -
                                               SLEET_PAGE / 2);
}

#ifdef SLEET_INLINE_LANES
SLEET_QUICK sleet_stream *sleet_lane_below(const struct sleet_process_line *process, uint64_t cpu)
{
    return (sleet_stream *)((uintptr_t)process - SLEET_PAGE / 2 - SLEET_PAGE * (cpu + 1));
}

/* An ID from the thread's run or the CPU's lane, or 0. All three addresses follow from `gen`, so no
 * cache miss waits for another. The CPU's number is only a hint: any lane gives unique IDs. */
SLEET_QUICK uint64_t sleet_lane_next(const sleet *gen, int is_given, uint64_t given_ns)
{
    uintptr_t cache = sleet_static_caches() + (uint8_t)(uintptr_t)gen;
    uint64_t serial = sleet_cache_load(SLEET_CACHED(cache, serial));
    if (SLEET_RARELY(!(serial & SLEET_SERIAL_INLINE)))
        return 0;
    const struct sleet_process_line *process = sleet_process_line_of(gen);
    /* The lane arrives while the counter is read. With a given time, a run has no need of it. */
    uint64_t cpu = is_given ? 0 : sleet_read_cpu();
    if (!is_given)
        __builtin_prefetch(sleet_lane_below(process, cpu));
    if (SLEET_RARELY(!gen) ||
        SLEET_RARELY(serial != sleet_line_load(&process->serial) && !SLEET_MUTATED(stale_cache)))
        return 0;

    uint64_t now = is_given ? given_ns : sleet_read_counter(), used = 0, id;
    if (SLEET_RARELY(sleet_is_in_burst(cache, now))) {
        id = sleet_take_from_run(cache, sleet_line_load(&process->step));
        if (!SLEET_RARELY(!id))
            return id;
        used = sleet_cache_load(SLEET_CACHED(cache, used));
        if (used >= SLEET_BURST_SINGLES)
            return 0;
    }

    cpu = is_given ? sleet_read_cpu() : cpu;
    if (SLEET_RARELY(cpu >= sleet_line_load(&process->cpus)))
        return 0;
    sleet_stream *line = sleet_lane_below(process, cpu);
    uint64_t word = sleet_line_load(&line->word), shape = sleet_line_load(&line->shape);
    id = is_given ? sleet_line_next_at(line, word, shape, now - sleet_line_load(&process->epoch_ns),
                                       sleet_line_load(&process->tick_ns), sleet_read_counter)
                  : sleet_line_next(line, word, shape, now);
    uint64_t last = sleet_cache_load(SLEET_CACHED(cache, last));
    if (SLEET_RARELY(id <= (SLEET_MUTATED(last_id_ignored) ? 0 : last)) ||
        SLEET_RARELY(!sleet_line_swap(&line->word, word, id)))
        return 0;
    if (SLEET_RARELY(used) && (id ^ last) >> (shape & 63))
        used = 0;
    sleet_cache_note(cache, id, used + 1, now, SLEET_BURST_GAP);
    return id;
}
#else
#define sleet_lane_next(gen, is_given, given_ns) 0
#endif

/* An ID from a stream, or 0. Without `share` or a given time, it touches no other line. */
SLEET_QUICK uint64_t sleet_stream_step(const sleet *gen, sleet_stream *stream, int is_given,
                                       uint64_t given_ns)
{
    if (SLEET_RARELY(!stream))
        return 0;
    uint64_t shape = sleet_line_load(&stream->shape), word, id;
    const struct sleet_process_line *process = sleet_process_line_of(gen);
    if (SLEET_RARELY((shape >> 8 & 255) != SLEET_LINE_FORMAT) &&
        ((shape >> 8 & 255) != SLEET_LINE_FORMAT_SHARED || !gen ||
         !(sleet_line_load(&process->serial) || SLEET_MUTATED(shared_stream_unchecked))))
        return 0;
    if (is_given) {
        uint64_t tick_ns = sleet_line_load(&process->tick_ns);
        if (SLEET_RARELY(!tick_ns))
            return 0;
        word = sleet_line_load(&stream->word);
        id = sleet_line_next_at(stream, word, shape, given_ns - sleet_line_load(&process->epoch_ns),
                                tick_ns, sleet_read_counter);
    } else {
        uint64_t now = sleet_read_counter();
        word = sleet_line_load(&stream->word); /* late, so that fewer swaps are lost */
        id = sleet_line_next(stream, word, shape, now);
    }
    return SLEET_RARELY(!id) || SLEET_RARELY(!sleet_line_swap(&stream->word, word, id)) ? 0 : id;
}

/* ---- For callers: each is the function of <sleet.h> whose name it begins with ---------------- */

SLEET_QUICK int64_t sleet_next_inline(sleet *gen)
{
    uint64_t id = sleet_lane_next(gen, 0, 0);
    return SLEET_RARELY(!id) ? (sleet_next)(gen) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_try_next_inline(sleet *gen)
{
    uint64_t id = sleet_lane_next(gen, 0, 0);
    return SLEET_RARELY(!id) ? (sleet_try_next)(gen) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_next_at_inline(sleet *gen, int64_t unix_ns)
{
    uint64_t id = sleet_lane_next(gen, 1, (uint64_t)unix_ns);
    return SLEET_RARELY(!id) ? (sleet_next_at)(gen, unix_ns) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_try_next_at_inline(sleet *gen, int64_t unix_ns)
{
    uint64_t id = sleet_lane_next(gen, 1, (uint64_t)unix_ns);
    return SLEET_RARELY(!id) ? (sleet_try_next_at)(gen, unix_ns) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_stream_next_inline(sleet *gen, sleet_stream *stream)
{
    uint64_t id = SLEET_RARELY(!gen) ? 0 : sleet_stream_step(gen, stream, 0, 0);
    return SLEET_RARELY(!id) ? (sleet_stream_next)(gen, stream) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_stream_try_next_inline(sleet *gen, sleet_stream *stream)
{
    uint64_t id = SLEET_RARELY(!gen) ? 0 : sleet_stream_step(gen, stream, 0, 0);
    return SLEET_RARELY(!id) ? (sleet_stream_try_next)(gen, stream) : (int64_t)id;
}

SLEET_QUICK int64_t sleet_stream_next_at_inline(sleet *gen, sleet_stream *stream, int64_t unix_ns)
{
    uint64_t id = SLEET_RARELY(!gen) ? 0 : sleet_stream_step(gen, stream, 1, (uint64_t)unix_ns);
    return SLEET_RARELY(!id) ? (sleet_stream_next_at)(gen, stream, unix_ns) : (int64_t)id;
}

/* A stream's quick path alone: an ID, or 0 if it takes one of the other calls to get one, as it
 * always does with `share`. */
SLEET_QUICK int64_t sleet_stream_next_quick(sleet_stream *stream)
{
    return (int64_t)sleet_stream_step(NULL, stream, 0, 0);
}

#ifndef SLEET_NO_INLINE
#define sleet_next(...) sleet_next_inline(__VA_ARGS__)
#define sleet_try_next(...) sleet_try_next_inline(__VA_ARGS__)
#define sleet_next_at(...) sleet_next_at_inline(__VA_ARGS__)
#define sleet_try_next_at(...) sleet_try_next_at_inline(__VA_ARGS__)
#define sleet_stream_next(...) sleet_stream_next_inline(__VA_ARGS__)
#define sleet_stream_try_next(...) sleet_stream_try_next_inline(__VA_ARGS__)
#define sleet_stream_next_at(...) sleet_stream_next_at_inline(__VA_ARGS__)
#endif

#undef SLEET_QUICK
#undef SLEET_RARELY
#ifdef __cplusplus
}
#endif
#pragma GCC diagnostic pop
/* NOLINTEND(performance-no-int-to-ptr,bugprone-signal-handler,cert-sig30-c) */

#endif
