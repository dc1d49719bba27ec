/* What each thread keeps for each generator. */
#ifndef SLEET_THREAD_CACHE_H
#define SLEET_THREAD_CACHE_H

#include "mint/minter.h"

typedef struct {
    uint64_t last; /* this thread's last ID */
    /* The counts from `count` up to `count + lasts` are no later than the tick of `last`. */
    uint64_t count;
    uint64_t lasts;
    uint64_t serial; /* of the generator that this is about */
} sleet_thread_cache;

/* The first generators have theirs in static thread-local storage, of which all the libraries that
 * a program loads with dlopen share 1.6 KB, and musl gives them none. The others' are allocated. */
enum { SLEET_GENERATORS_MAX = 32 };
#ifdef __GLIBC__
enum { SLEET_STATIC_CACHES = 4 };
/* glibc 2.31 on aarch64 cannot dlopen static storage that is aligned to more than 16 bytes. So this
 * has 16 to spare, by which the caches are shifted if one would otherwise straddle two lines. */
typedef struct {
    _Alignas(16) uint64_t words[(SLEET_STATIC_CACHES * sizeof(sleet_thread_cache) + 16) / 8];
} sleet_cache_storage;
extern _Thread_local sleet_cache_storage sleet_static_caches;
#else
enum { SLEET_STATIC_CACHES = 0 };
#endif

/* Sets a generator's cache_offset, to 0 if its caches are allocated. Forks must be held. */
int sleet_thread_caches_open(sleet_minter *minter, sleet_error *error);

/* This thread's, which may still be about an earlier generator. NULL if it is yet to be allocated.
 */
sleet_thread_cache *sleet_thread_cache_find(const sleet_minter *minter);

/* Does what this process and this thread have to do once before they mint. Gives 0 or why they
 * cannot; *cache is NULL with clock=manual. */
int sleet_prepare_thread(sleet_minter *minter, sleet_thread_cache **cache);

/* The first half of that. */
int sleet_prepare_process(sleet_minter *minter);

/* In a forked child: sends the thread's next calls to the slow path, and keeps its last IDs. */
void sleet_thread_caches_forked(void);

/* A count means nothing on a CPU that counts differently. A lane's word is out of reach from there
 * anyway; the shared word is not, so with that each CPU's counts are set far from the others'. */
SLEET_INLINE uint64_t sleet_cached_count(sleet_commit commit, sleet_reading here)
{
    return here.count + (commit == SLEET_BY_SHARED_WORD ? ((uint64_t)here.cpu + 1) << 48 : 0);
}

#endif
