/* The CPU's number as the C library gives it, on every CPU. */
#include <sched.h>

static inline uint32_t sleet_arch_cpu(void)
{
    return (uint32_t)sched_getcpu();
}
