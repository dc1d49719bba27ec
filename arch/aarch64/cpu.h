/* aarch64: the virtual counter. */
#include "generic/which_cpu.h"
#include "generic/words.h"

static inline uint64_t sleet_arch_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t sleet_arch_counter_in_order(void)
{
    uint64_t count;
    __asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(count) : : "memory");
    return count;
}

static inline const char *sleet_arch_counter_name(void)
{
    return "arch_sys_counter";
}

/* The architecture requires it. */
static inline bool sleet_arch_counter_is_steady(void)
{
    return true;
}

static inline bool sleet_arch_has_cpu_register(void)
{
    return false;
}
