/* The radix sort of verify, backfill and the stress harness. It is inline so that each caller's
 * record size is a constant, and a record moves without a call. */
#ifndef CLI_RADIX_H
#define CLI_RADIX_H

#include <stdint.h>
#include <string.h>

enum { RADIX_BITS = 11, RADIX_DIGITS = 1 << RADIX_BITS };

static inline uint64_t radix_key(const char *record)
{
    uint64_t key;
    memcpy(&key, record, sizeof key);
    return key;
}

/* Sorts records of `size` bytes by their first member, a 64-bit number that is not negative. Equal
 * ones keep their order. `scratch` is as large. Returns whichever of the two holds the result. */
static inline void *radix_sort(void *records, void *scratch, size_t count, size_t size)
{
    char *from = records, *to = scratch;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= radix_key(from + i * size) ^ radix_key(from);

    /* From the low end, over only those bits in which the keys differ. */
    while (differing) {
        int shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)(RADIX_DIGITS - 1) << shift);
        size_t starts[RADIX_DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(radix_key(from + i * size) >> shift) % RADIX_DIGITS + 1]++;
        for (size_t digit = 1; digit < RADIX_DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (const char *record = from; record < from + count * size; record += size)
            memcpy(to + starts[(radix_key(record) >> shift) % RADIX_DIGITS]++ * size, record, size);
        char *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

#endif
