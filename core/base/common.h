/* Units and small helpers that the whole library uses. */
#ifndef SLEET_COMMON_H
#define SLEET_COMMON_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SLEET_US_NS INT64_C(1000)
#define SLEET_MS_NS INT64_C(1000000)
#define SLEET_SECOND_NS INT64_C(1000000000)

#define SLEET_COUNT(array) (sizeof(array) / sizeof *(array))
#define SLEET_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SLEET_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SLEET_INLINE static inline __attribute__((always_inline))
#define SLEET_OUT_OF_LINE static __attribute__((noinline))

/* Marks a fault that the simulation can switch on, to prove that it would catch it. Each name has a
 * test in tests/simulation or tests/protocol. */
#ifndef SLEET_MUTATED
#define SLEET_MUTATED(name) false
#endif

__extension__ typedef unsigned __int128 sleet_wide;

static inline int64_t sleet_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sleet_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t sleet_larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Fills a caller's struct that may be older (shorter) or newer (longer) than ours. */
static inline void sleet_copy_out(void *theirs, size_t their_size, const void *ours,
                                  size_t our_size)
{
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}

#endif
