/* Where each thread keeps its cache (sleet_inline.h) for each generator. */
#ifndef SLEET_THREAD_CACHE_H
#define SLEET_THREAD_CACHE_H

#include "mint/minter.h"

/* The first generators have theirs in static thread-local storage, where a program's own code
 * reaches them. The others' are allocated. */
enum { SLEET_GENERATORS_MAX = 32 };

/* Gives the number of a static cache that no generator of the process has, whichever copy of the
 * library it is from; or SLEET_STATIC_CACHES if there is none. */
unsigned sleet_static_cache_take(void);
void sleet_static_cache_free(unsigned number);

/* Gives a generator its serial, and says where its caches are. Forks must be held. */
int sleet_thread_caches_open(sleet_minter *minter, sleet_error *error);

/* This thread's, which may still be about an earlier generator. NULL if it is yet to be allocated.
 */
struct sleet_cache *sleet_thread_cache_find(const sleet_minter *minter);

/* Does what this process and this thread have to do once before they mint. Gives 0 or why they
 * cannot. *cache is as sleet_current_cache gives it, and 0 with clock=manual. */
int sleet_prepare_thread(sleet_minter *minter, uintptr_t *cache);

/* The first half of that. */
int sleet_prepare_process(sleet_minter *minter);

/* This thread's cache, as the functions of sleet_inline.h take it. 0 unless it is about this
 * generator, which is open in this process. */
SLEET_INLINE uintptr_t sleet_current_cache(const sleet_minter *minter)
{
    if (SLEET_UNLIKELY(!minter))
        return 0;
    uintptr_t cache = minter->cache_offset;
    if (SLEET_UNLIKELY(!cache)) {
        const struct sleet_cache *found = minter->latch ? sleet_thread_cache_find(minter) : NULL;
        if (!found)
            return 0;
        cache = (uintptr_t)found - sleet_cache_base();
    }
    uint64_t serial = sleet_arch_load(&sleet_process_line_of((const sleet *)minter)->serial);
    return SLEET_LIKELY(serial && serial == sleet_cache_load(SLEET_CACHED(cache, serial))) ? cache
                                                                                           : 0;
}

#endif
