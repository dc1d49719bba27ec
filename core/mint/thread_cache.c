#include "mint/thread_cache.h"

#include <elf.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/error.h"

/* A serial's low bits count the forks since the generator was opened. */
enum { FORK_BITS = 20 };

/* The words of sleet_cache_owners_1: a bit for each static cache, and a count. */
enum { TAKEN, GENERATORS };

/* With glibc, initial-exec: the other models call __tls_get_addr, which allocates, and aborts if it
 * cannot. musl cannot dlopen that model, so there only a program's own copy has static caches. */
#if defined(__GLIBC__) && !defined(SLEET_INLINE_LANES)
#define TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TLS_MODEL
#endif

#ifdef __GLIBC__
static bool has_static_caches(void)
{
    return true;
}
#else
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden"))); /* NOLINT */
static bool has_static_caches(void)
{
    return (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
}
#endif

#ifdef SLEET_DEFINE_CACHES
#define STORAGE extern
#else
#define STORAGE
#endif
#pragma GCC visibility push(default)
STORAGE _Thread_local struct sleet_cache sleet_caches_1[SLEET_STATIC_CACHES] TLS_MODEL;
STORAGE uint64_t sleet_cache_owners_1[2];
#pragma GCC visibility pop
#if defined(SLEET_DEFINE_CACHES) && !defined(SLEET_INLINE_LANES)
SLEET_DEFINE_CACHES;
#endif
_Static_assert(sizeof sleet_caches_1 == 192, "SLEET_DEFINE_CACHES");

static pthread_key_t key;
static bool has_key; /* forks are held while these change */

unsigned sleet_static_cache_take(void)
{
    unsigned number = has_static_caches() ? 0 : SLEET_STATIC_CACHES;
    while (number < SLEET_STATIC_CACHES &&
           __atomic_fetch_or(&sleet_cache_owners_1[TAKEN], 1U << number, __ATOMIC_ACQ_REL) &
               1U << number)
        number++;
    return number;
}

void sleet_static_cache_free(unsigned number)
{
    __atomic_fetch_and(&sleet_cache_owners_1[TAKEN], ~(1U << number), __ATOMIC_ACQ_REL);
}

int sleet_thread_caches_open(sleet_minter *minter, sleet_error *error)
{
    /* A copy of the library that has its own symbols counts from elsewhere. So a program that is
     * handed its generator takes no other's cache for that one's. */
    uint64_t start =
        (uintptr_t)sleet_cache_owners_1 * UINT64_C(0x9e3779b97f4a7c15) >> (FORK_BITS + 2);
    minter->serial =
        (start + __atomic_add_fetch(&sleet_cache_owners_1[GENERATORS], 1, __ATOMIC_RELAXED))
        << FORK_BITS;
    if (minter->static_cache < SLEET_STATIC_CACHES) {
        /* Its distance from the thread pointer is the same in every thread. */
        uintptr_t base = sleet_cache_base();
        minter->cache_offset = base ? (uintptr_t)sleet_thread_cache_find(minter) - base : 0;
        return 0;
    }
    has_key = has_key || pthread_key_create(&key, free) == 0;
    return has_key ? 0
                   : sleet_fail(error, SLEET_EIO,
                                "the process has used up its keys for thread-specific data");
}

/* Never inlined, lest a compiler keep the address while a fiber moves to another thread. */
__attribute__((noinline)) struct sleet_cache *sleet_thread_cache_find(const sleet_minter *minter)
{
    __asm__ volatile("");
    if (minter->static_cache < SLEET_STATIC_CACHES)
        return &sleet_caches_1[minter->static_cache];
    struct sleet_cache *caches = pthread_getspecific(key);
    return caches ? &caches[minter->cache_index] : NULL;
}

static bool allocate_caches(void)
{
    size_t size = SLEET_GENERATORS_MAX * sizeof(struct sleet_cache);
    struct sleet_cache *caches = aligned_alloc(64, size);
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

int sleet_prepare_thread(sleet_minter *minter, uintptr_t *cache)
{
    *cache = 0;
    int status = sleet_prepare_process(minter);
    if (status != 0 || !minter->latch)
        return status;
    struct sleet_cache *own = sleet_thread_cache_find(minter);
    if (!own && (!allocate_caches() || !(own = sleet_thread_cache_find(minter))))
        return SLEET_EIO;
    *cache = (uintptr_t)own - sleet_cache_base();
    uint64_t former = sleet_cache_load(SLEET_CACHED(*cache, serial));
    if (SLEET_UNLIKELY(former != minter->serial)) {
        /* A forked child's thread keeps its last ID, and gives up its run. */
        uint64_t last = former >> FORK_BITS == minter->serial >> FORK_BITS
                            ? sleet_cache_load(SLEET_CACHED(*cache, last))
                            : minter->start_above;
        sleet_cache_note(*cache, last, 0, 0, 0);
        sleet_cache_store(SLEET_CACHED(*cache, serial), minter->serial);
    }
    return 0;
}
