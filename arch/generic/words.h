/* Atomic words, for every CPU: Concurrency Kit picks the instructions. */
#ifndef SLEET_WORDS_H
#define SLEET_WORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "sanitizer.h"

#ifndef SLEET_THREAD_SANITIZER
#include <ck_pr.h>
#else
/* ThreadSanitizer cannot see into ck's assembly, nor follow a barrier. */
#define ck_pr_load_64(word) __atomic_load_n(word, __ATOMIC_SEQ_CST)
#define ck_pr_store_64(word, value) __atomic_store_n(word, value, __ATOMIC_SEQ_CST)
#define ck_pr_inc_64(word) __atomic_add_fetch(word, 1, __ATOMIC_SEQ_CST)
#define ck_pr_cas_64(word, expected, desired)                                        \
    __atomic_compare_exchange_n(word, &(expected), desired, false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)
#define ck_pr_fence_acquire() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define ck_pr_fence_release() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define ck_pr_fence_memory() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define ck_pr_stall() ((void)0)
#endif

static inline uint64_t sleet_arch_load(const uint64_t *word)
{
    return ck_pr_load_64(word);
}

static inline void sleet_arch_store(uint64_t *word, uint64_t value)
{
    ck_pr_store_64(word, value);
}

static inline void sleet_arch_increment(uint64_t *word)
{
    ck_pr_inc_64(word);
}

/* On aarch64 this orders nothing else. For a lane it need not: a word is the whole of its own
 * meaning, and publishes no other data. */
static inline bool sleet_arch_cas(uint64_t *word, uint64_t expected, uint64_t desired)
{
    return ck_pr_cas_64(word, expected, desired);
}

static inline void sleet_arch_acquire(void)
{
    ck_pr_fence_acquire();
}

static inline void sleet_arch_release(void)
{
    ck_pr_fence_release();
}

static inline void sleet_arch_barrier(void)
{
    ck_pr_fence_memory();
}

static inline void sleet_arch_relax(void)
{
    ck_pr_stall();
}

#endif
