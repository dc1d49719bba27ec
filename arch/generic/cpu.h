/* Any other 64-bit CPU: the kernel's clock. */
#include "generic/which_cpu.h"
#include "generic/words.h"

static inline uint64_t sleet_arch_counter(void)
{
    return 0;
}

static inline uint64_t sleet_arch_counter_in_order(void)
{
    return 0;
}

static inline const char *sleet_arch_counter_name(void)
{
    return NULL;
}

static inline bool sleet_arch_counter_is_steady(void)
{
    return false;
}

static inline bool sleet_arch_has_cpu_register(void)
{
    return false;
}
