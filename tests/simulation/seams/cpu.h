/* The simulated CPU, in the place of a folder of arch/. */
#include "seams/instructions.h"

static inline uint64_t sleet_arch_counter(void)
{
    return instruction_counter();
}

static inline uint64_t sleet_arch_counter_in_order(void)
{
    return instruction_counter();
}

static inline const char *sleet_arch_counter_name(void)
{
    return "simulated";
}

static inline bool sleet_arch_counter_is_steady(void)
{
    return true;
}

static inline bool sleet_arch_has_cpu_register(void)
{
    return instruction_has_cpu_register();
}

static inline uint32_t sleet_arch_cpu(void)
{
    return instruction_cpu();
}

static inline uint64_t sleet_arch_load(const uint64_t *word)
{
    return instruction_load(word);
}

static inline void sleet_arch_store(uint64_t *word, uint64_t value)
{
    instruction_store(word, value);
}

/* Only statistics are counted this way, so nothing can come of a scheduling point. */
static inline void sleet_arch_increment(uint64_t *word)
{
    ++*word;
}

static inline bool sleet_arch_cas(uint64_t *word, uint64_t expected, uint64_t desired)
{
    return instruction_swap(word, expected, desired);
}

/* One thread runs at a time, so all is in order. */
static inline void sleet_arch_acquire(void)
{
}

static inline void sleet_arch_release(void)
{
}

static inline void sleet_arch_barrier(void)
{
}

static inline void sleet_arch_relax(void)
{
}
