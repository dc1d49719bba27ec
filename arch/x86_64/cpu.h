/* x86-64: the time stamp counter, and restartable sequences where libc registers an area. */
#include <cpuid.h>

#include "generic/words.h"

#if __has_include(<sys/rseq.h>)
#include "x86_64/rseq.h"
#else
#include "generic/no_rseq.h"
#endif

static inline uint64_t sleet_arch_counter(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t sleet_arch_counter_in_order(void)
{
    __builtin_ia32_lfence();
    uint64_t count = __builtin_ia32_rdtsc();
    __builtin_ia32_lfence();
    return count;
}

/* gcc can fold a constant into the instruction; clang needs the whole offset in a register. */
#ifdef __clang__
#define SLEET_ADDRESS(operand) "(%" #operand ")"
#define SLEET_AS_ADDRESS(offset) "r"(offset)
#else
#define SLEET_ADDRESS(operand) "%a" #operand
#define SLEET_AS_ADDRESS(offset) "p"((uint64_t *)(offset))
#endif

/* Through %fs itself: the thread pointer's value would be one more cache line to load. */
static inline uint64_t sleet_arch_thread_load(ptrdiff_t offset)
{
    uint64_t value;
    __asm__ volatile("movq %%fs:" SLEET_ADDRESS(1) ", %0"
                     : "=r"(value)
                     : SLEET_AS_ADDRESS(offset)
                     : "memory");
    return value;
}

static inline void sleet_arch_thread_store(ptrdiff_t offset, uint64_t value)
{
    __asm__ volatile("movq %0, %%fs:" SLEET_ADDRESS(1)
                     :
                     : "r"(value), SLEET_AS_ADDRESS(offset)
                     : "memory");
}

static inline ptrdiff_t sleet_arch_thread_offset(const void *address)
{
    return (ptrdiff_t)((uintptr_t)address - sleet_arch_thread_load(0));
}

static inline const char *sleet_arch_counter_name(void)
{
    return "tsc";
}

static inline bool sleet_arch_counter_is_steady(void)
{
    const unsigned power_leaf = 0x80000007, invariant_tsc = 1U << 8;
    unsigned a, b, c, d;
    return __get_cpuid(power_leaf, &a, &b, &c, &d) && d & invariant_tsc;
}
