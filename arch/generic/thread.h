/* Thread-local words, for a CPU that keeps the thread pointer in a register. */
#ifndef SLEET_GENERIC_THREAD_H
#define SLEET_GENERIC_THREAD_H

#include <stddef.h>
#include <stdint.h>

static inline ptrdiff_t sleet_arch_thread_offset(const void *address)
{
    return (ptrdiff_t)((uintptr_t)address - (uintptr_t)__builtin_thread_pointer());
}

/* Volatile, as a signal handler may change it. */
static inline volatile uint64_t *sleet_arch_thread_word(ptrdiff_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it lies in another object than the pointer's */
    return (volatile uint64_t *)((uintptr_t)__builtin_thread_pointer() + (uintptr_t)offset);
}

static inline uint64_t sleet_arch_thread_load(ptrdiff_t offset)
{
    return *sleet_arch_thread_word(offset);
}

static inline void sleet_arch_thread_store(ptrdiff_t offset, uint64_t value)
{
    *sleet_arch_thread_word(offset) = value;
}

#endif
