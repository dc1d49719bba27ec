/* Atomic words, for every CPU: Concurrency Kit picks the instructions, or in the standalone build
 * the compiler does. */
#ifndef SLEET_WORDS_H
#define SLEET_WORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "sanitizer.h"

#ifdef SLEET_THREAD_SANITIZER
/* ThreadSanitizer cannot see into ck's assembly, nor follow a barrier. */
#define SLEET_WORD_ORDER __ATOMIC_SEQ_CST
#define SLEET_FENCE __atomic_signal_fence
#elif defined(SLEET_STANDALONE)
#define SLEET_WORD_ORDER __ATOMIC_RELAXED
#define SLEET_FENCE __atomic_thread_fence
#endif

#ifdef SLEET_FENCE
#define ck_pr_load_64(word) __atomic_load_n(word, SLEET_WORD_ORDER)
#define ck_pr_store_64(word, value) __atomic_store_n(word, value, SLEET_WORD_ORDER)
#define ck_pr_inc_64(word) __atomic_add_fetch(word, 1, SLEET_WORD_ORDER)
#define ck_pr_cas_64(word, expected, desired)                                        \
    __atomic_compare_exchange_n(word, &(expected), desired, false, SLEET_WORD_ORDER, \
                                SLEET_WORD_ORDER)
#define ck_pr_fence_acquire() SLEET_FENCE(__ATOMIC_ACQUIRE)
#define ck_pr_fence_release() SLEET_FENCE(__ATOMIC_RELEASE)
#define ck_pr_fence_memory() SLEET_FENCE(__ATOMIC_SEQ_CST)
#ifdef __x86_64__
#define ck_pr_stall() __builtin_ia32_pause()
#else
#define ck_pr_stall() SLEET_IN_ORDER()
#endif
#else
#include <ck_pr.h>
#endif

/* The compiler moves no access past this. ck's assembly has that effect, and a thread's signal
 * handlers rely on it; the compiler's relaxed atomics alone do not. */
#define SLEET_IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

static inline uint64_t sleet_arch_load(const uint64_t *word)
{
    uint64_t value = ck_pr_load_64(word);
    SLEET_IN_ORDER();
    return value;
}

static inline void sleet_arch_store(uint64_t *word, uint64_t value)
{
    SLEET_IN_ORDER();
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
    SLEET_IN_ORDER();
    bool swapped = ck_pr_cas_64(word, expected, desired);
    SLEET_IN_ORDER();
    return swapped;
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
