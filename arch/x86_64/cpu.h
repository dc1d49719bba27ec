/* x86-64: the time stamp counter and `rdpid`. */
#include <cpuid.h>

#include "generic/which_cpu.h"
#include "generic/words.h"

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

static inline bool sleet_arch_has_cpu_register(void)
{
    const unsigned features_leaf = 7, rdpid = 1U << 22;
    unsigned a, b, c, d;
    return __get_cpuid_count(features_leaf, 0, &a, &b, &c, &d) && c & rdpid;
}
