/* A stream's quick path, compiled into the caller. It saves the jump into the library, which is
 * much of the cost of a call whose code has left the CPU's caches. For C11 and C++17, with gcc or
 * clang.
 *
 * This code knows one format of a stream's cache line. If the library keeps any other, or its clock
 * is not the cycle counter, the check fails and the library is called. So a program that was built
 * with this header runs on every later library. */
#ifndef SLEET_INLINE_H
#define SLEET_INLINE_H

#include <sleet.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Not for callers: the line, and the arithmetic that the library uses too ----------------- */

/* Every release lets 64 bytes be read at a stream's address, and has this number in bits 8 to 15 of
 * `shape` only if they mean what they do here. */
enum { SLEET_LINE_FORMAT = 1 };

struct sleet_stream {
    uint64_t word;            /* the last ID */
    uint64_t limit;           /* the stream's first ID in the last tick that it may enter, or 0 */
    uint64_t tick;            /* a tick, */
    uint64_t count;           /* the counter at its start, */
    uint64_t span;            /* for how many counts from there this line holds, */
    uint64_t ticks_per_count; /* and the counter's rate, times 2^64 */
    uint64_t shape;           /* mask of an ID's place in its block << 16 | format << 8 | shift */
    uint64_t checksum;        /* of the six before: they may be read while they are renewed */
};

#define SLEET_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
#define SLEET_RARELY(condition) __builtin_expect(!!(condition), 0)

SLEET_ALWAYS_INLINE uint64_t sleet_line_mix(uint64_t sum, uint64_t word)
{
    return (sum << 19 | sum >> 45) + word;
}

/* A relaxed atomic load. The library passes its own. */
typedef uint64_t sleet_line_loader(const uint64_t *word);

static inline __attribute__((unused)) uint64_t sleet_line_load(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* The ID that follows `word` when the counter reads `now`, or 0 if the line cannot tell. The loads
 * need no order: if `word` is out of date, the swap fails. */
SLEET_ALWAYS_INLINE uint64_t sleet_line_next(const sleet_stream *line, sleet_line_loader *load,
                                             uint64_t word, uint64_t shape, uint64_t now)
{
    uint64_t sum = load(&line->count), span = load(&line->span);
    __extension__ unsigned __int128 counts = now - sum;
    if (SLEET_RARELY(counts >= span))
        return 0;
    uint64_t rate = load(&line->ticks_per_count), tick = load(&line->tick);
    sum = sleet_line_mix(sleet_line_mix(sleet_line_mix(sum, span), rate), tick);
    tick += (uint64_t)(counts * rate >> 64);
    uint64_t limit = load(&line->limit), shift = shape & 63, mask = shape >> 16;
    sum = sleet_line_mix(sleet_line_mix(sum, shape), limit);
    if (SLEET_RARELY(sum != load(&line->checksum)))
        return 0;

    if (tick <= word >> shift) { /* one step on, unless the word's block ends there */
        uint64_t id = word + (mask & -mask);
        return SLEET_RARELY(!(id & mask)) ? 0 : id;
    }
    uint64_t last_tick = limit >> shift; /* and a fork or a shutdown may have zeroed the word */
    return SLEET_RARELY(tick > last_tick || !word) ? 0 : limit - ((last_tick - tick) << shift);
}

/* ---- For callers ----------------------------------------------------------------------------- */

/* The quick path alone: an ID, or 0 if it takes one of the library's stream calls to get one. */
SLEET_ALWAYS_INLINE int64_t sleet_stream_next_quick(sleet_stream *stream)
{
#if defined(__x86_64__) || defined(__aarch64__)
    if (SLEET_RARELY(!stream))
        return 0;
    uint64_t shape = sleet_line_load(&stream->shape), now;
    if (SLEET_RARELY((shape >> 8 & 255) != SLEET_LINE_FORMAT))
        return 0;
#ifdef __x86_64__
    now = __builtin_ia32_rdtsc();
#else
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
#endif
    uint64_t word = sleet_line_load(&stream->word); /* late, so that fewer swaps are lost */
    uint64_t id = sleet_line_next(stream, sleet_line_load, word, shape, now);
    /* Relaxed: the word is the whole of its own meaning, and publishes no other data. */
    if (SLEET_RARELY(!id || !__atomic_compare_exchange_n(&stream->word, &word, id, 0,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
        return 0;
    return (int64_t)id;
#else
    (void)stream;
    return 0;
#endif
}

/* The same as sleet_stream_next. */
SLEET_ALWAYS_INLINE int64_t sleet_stream_next_inline(sleet *gen, sleet_stream *stream)
{
    int64_t id = SLEET_RARELY(!gen) ? 0 : sleet_stream_next_quick(stream);
    return SLEET_RARELY(!id) ? sleet_stream_next(gen, stream) : id;
}

#undef SLEET_ALWAYS_INLINE
#undef SLEET_RARELY
#ifdef __cplusplus
}
#endif

#endif
