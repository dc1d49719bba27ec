#include "mint/thread_cache.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"

/* In a cache's serial: it is about that generator still, but the process has forked. */
#define FORKED (UINT64_C(1) << 63)

enum { ALLOCATED_CACHES = SLEET_GENERATORS_MAX - SLEET_STATIC_CACHES };

#ifdef __GLIBC__
/* initial-exec: the other models call __tls_get_addr, which allocates, and aborts if it cannot. */
__attribute__((tls_model("initial-exec"),
               aligned(16))) _Thread_local sleet_cache_storage sleet_static_caches;

/* The shift goes by the distance from the thread pointer, which is the same in every thread. */
static sleet_thread_cache *static_caches(void)
{
    uint64_t *words = sleet_static_caches.words;
    return (sleet_thread_cache *)(words + (sleet_arch_thread_offset(words) & 16) / 8);
}
#else
static sleet_thread_cache *static_caches(void)
{
    return NULL;
}
#endif

static pthread_key_t key;
static bool has_key; /* forks are held while these change */

int sleet_thread_caches_open(sleet_minter *minter, sleet_error *error)
{
    minter->cache_offset = 0;
    if ((int)minter->cache_index < SLEET_STATIC_CACHES) {
        minter->cache_offset = sleet_arch_thread_offset(&static_caches()[minter->cache_index]);
        return 0;
    }
    has_key = has_key || pthread_key_create(&key, free) == 0;
    return has_key ? 0
                   : sleet_fail(error, SLEET_EIO,
                                "the process has used up its keys for thread-specific data");
}

sleet_thread_cache *sleet_thread_cache_find(const sleet_minter *minter)
{
    if (minter->cache_offset)
        return &static_caches()[minter->cache_index];
    sleet_thread_cache *caches = pthread_getspecific(key);
    return caches ? &caches[minter->cache_index - SLEET_STATIC_CACHES] : NULL;
}

static bool allocate_caches(void)
{
    size_t size = ALLOCATED_CACHES * sizeof(sleet_thread_cache);
    sleet_thread_cache *caches = aligned_alloc(sizeof(sleet_thread_cache), size);
    if (caches && pthread_setspecific(key, memset(caches, 0, size)) == 0)
        return true;
    free(caches);
    return false;
}

int sleet_prepare_process(sleet_minter *minter)
{
    if (!minter || !minter->process)
        return SLEET_EINVAL;
    if (sleet_is_shut_down(minter))
        return SLEET_ECLOSED;
    bool attached = sleet_arch_load(&minter->process->attached);
    sleet_arch_acquire(); /* pairs with the release after another thread has attached a child */
    if (SLEET_LIKELY(attached))
        return 0;
    return minter->attach ? minter->attach(minter) : SLEET_EFORKED;
}

int sleet_prepare_thread(sleet_minter *minter, sleet_thread_cache **cache)
{
    *cache = NULL;
    int status = sleet_prepare_process(minter);
    if (status != 0 || !minter->latch)
        return status;
    sleet_thread_cache *own = sleet_thread_cache_find(minter);
    if (!own && (!allocate_caches() || !(own = sleet_thread_cache_find(minter))))
        return SLEET_EIO;
    uint64_t serial = sleet_serial(minter) & ~SLEET_SHUT_DOWN;
    if (SLEET_UNLIKELY(own->serial != serial)) {
        uint64_t last = own->serial == (serial | FORKED) ? own->last : minter->start_above;
        *own = (sleet_thread_cache){.last = last, .serial = serial};
    }
    *cache = own;
    return 0;
}

static void mark_forked(sleet_thread_cache *caches, size_t count)
{
    for (size_t i = 0; caches && i < count; i++) {
        caches[i].lasts = 0;
        caches[i].serial |= FORKED;
    }
}

void sleet_thread_caches_forked(void)
{
    mark_forked(static_caches(), SLEET_STATIC_CACHES);
    mark_forked(has_key ? pthread_getspecific(key) : NULL, ALLOCATED_CACHES);
}
