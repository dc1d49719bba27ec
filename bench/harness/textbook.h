/* The usual way to write a Snowflake generator: clock_gettime, and one word that all threads share.
 * It has no fence and no machine ID, and is as fast as we could make it: it is compiled into the
 * caller, with its layout as constants. */
#ifndef BENCH_TEXTBOOK_H
#define BENCH_TEXTBOOK_H

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#define BENCH_TEXTBOOK_EPOCH_MS INT64_C(1288834974657)

/* So many that no call waits for the next millisecond. Fewer would take the same instructions. */
enum { BENCH_TEXTBOOK_SEQUENCE_BITS = 22 };

static inline __attribute__((always_inline)) int64_t bench_textbook_next(_Atomic int64_t *word,
                                                                         unsigned sequence_bits)
{
    int64_t mask = (INT64_C(1) << sequence_bits) - 1;
    for (;;) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        int64_t ms = now.tv_sec * 1000 + (uint32_t)now.tv_nsec / 1000000;
        int64_t first = (ms - BENCH_TEXTBOOK_EPOCH_MS) << sequence_bits;
        /* A lost race does not read the clock again; a full millisecond does. The word guards no
         * other memory, so relaxed is enough. */
        int64_t last = atomic_load_explicit(word, memory_order_relaxed);
        while (__builtin_expect(first > last || (last & mask) != mask, 1)) {
            int64_t id = first > last ? first : last + 1;
            if (atomic_compare_exchange_weak_explicit(word, &last, id, memory_order_relaxed,
                                                      memory_order_relaxed))
                return id;
        }
    }
}

#endif
