#include "segment/latch.h"

static sleet_publishing fill_and_swap(sleet_latch *latch, uint64_t word, uint64_t copy,
                                      const void *value, size_t size)
{
    /* Only a copy's writer publishes it. So if the word is unchanged now that the copy is ours, no
     * reader can succeed with it until we do. The barrier orders taking the copy before this load,
     * and pairs with the release before a copy is given back. */
    sleet_arch_barrier();
    if (sleet_arch_load(&latch->word) != word)
        return SLEET_OVERTAKEN;
    sleet_arch_barrier(); /* a late reader that sees our stores sees the newer word too */
    for (size_t i = 0; i < size / 8; i++) {
        uint64_t part;
        memcpy(&part, (const char *)value + 8 * i, 8);
        sleet_arch_store(&latch->copies[copy][i], part);
    }
    sleet_arch_release(); /* pairs with a reader's first acquire */
    uint64_t next = (word / SLEET_LATCH_COPIES + 1) * SLEET_LATCH_COPIES + copy;
    return sleet_arch_cas(&latch->word, word, next) ? SLEET_PUBLISHED : SLEET_OVERTAKEN;
}

sleet_publishing sleet_latch_publish(sleet_latch *latch, uint64_t word, const void *value,
                                     size_t size, uint64_t writer)
{
    for (uint64_t copy = 0; copy < SLEET_LATCH_COPIES; copy++) {
        if (copy == word % SLEET_LATCH_COPIES || !sleet_arch_cas(&latch->writers[copy], 0, writer))
            continue;
        sleet_publishing result = fill_and_swap(latch, word, copy, value, size);
        sleet_arch_release();
        sleet_arch_store(&latch->writers[copy], 0);
        return result;
    }
    return SLEET_NO_COPY_FREE;
}

bool sleet_latch_is_full(const sleet_latch *latch)
{
    uint64_t published = sleet_arch_load(&latch->word) % SLEET_LATCH_COPIES;
    for (uint64_t copy = 0; copy < SLEET_LATCH_COPIES; copy++)
        if (copy != published && !sleet_arch_load(&latch->writers[copy]))
            return false;
    return true;
}
