/* Any other 64-bit CPU: the kernel's clock and the locked compare-and-swap. */
#include "generic/no_rseq.h"
#include "generic/thread.h"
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
