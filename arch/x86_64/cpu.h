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
