/* A latch: many readers and writers of a small value, of whom any may stop or die at any point.
 *
 * Under a sequence lock, readers would spin on a writer that was stopped halfway. So there are
 * several copies. A writer fills one that is its own, and publishes it by a compare-and-swap on a
 * word that names the copy and a sequence number. A reader copies, and checks that word again. */
#ifndef SLEET_LATCH_H
#define SLEET_LATCH_H

#include <arch.h>

#include "base/common.h"

#ifndef SLEET_LATCH_COPIES /* the simulation has fewer, so that they run out */
#define SLEET_LATCH_COPIES 16
#endif
enum { SLEET_LATCH_WORDS = 96 };

typedef struct {
    _Alignas(128) uint64_t word; /* the sequence number times SLEET_LATCH_COPIES, plus the copy */
    _Alignas(128) uint64_t writers[SLEET_LATCH_COPIES]; /* who is filling each copy, or 0 */
    uint64_t copies[SLEET_LATCH_COPIES][SLEET_LATCH_WORDS];
} sleet_latch;

/* Reads the value's first `size` bytes, a multiple of 8, and returns the word that it had. It tries
 * again only if another value was published meanwhile. */
SLEET_INLINE uint64_t sleet_latch_read(const sleet_latch *latch, void *value, size_t size)
{
    for (;;) {
        uint64_t word = sleet_arch_load(&latch->word);
        sleet_arch_acquire(); /* pairs with the release before the word is swapped */
        const uint64_t *copy = latch->copies[word % SLEET_LATCH_COPIES];
#pragma GCC unroll 16
        for (size_t i = 0; i < size / 8; i++)
            memcpy((char *)value + 8 * i, &(uint64_t){sleet_arch_load(&copy[i])}, 8);
        sleet_arch_acquire(); /* pairs with the barrier before a copy is filled again */
        if (SLEET_LIKELY(sleet_arch_load(&latch->word) == word))
            return word;
    }
}

typedef enum { SLEET_PUBLISHED, SLEET_OVERTAKEN, SLEET_NO_COPY_FREE } sleet_publishing;

/* Publishes a value unless another was since the read that returned `word`. `writer` is not 0. */
sleet_publishing sleet_latch_publish(sleet_latch *latch, uint64_t word, const void *value,
                                     size_t size, uint64_t writer);

/* Whether every copy but the published one is being filled. */
bool sleet_latch_is_full(const sleet_latch *latch);

#endif
