/* For a CPU or a libc on which sleet has no restartable sequence. */
#ifndef SLEET_NO_RSEQ_H
#define SLEET_NO_RSEQ_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline const char *sleet_arch_rseq_open(ptrdiff_t *area)
{
    *area = 0;
    return "this build has no restartable sequence: that needs x86-64 or aarch64, and glibc 2.35";
}

static inline uint32_t sleet_arch_rseq_cpu(ptrdiff_t area)
{
    (void)area;
    return UINT32_MAX;
}

static inline bool sleet_arch_rseq_cas(ptrdiff_t area, uint32_t cpu, uint64_t *word,
                                       uint64_t expected, uint64_t desired)
{
    (void)area, (void)cpu, (void)word, (void)expected, (void)desired;
    __builtin_trap();
}

static inline uint32_t sleet_arch_cpu(void)
{
    return (uint32_t)sched_getcpu();
}

#endif
