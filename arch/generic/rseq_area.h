/* glibc's rseq area, on any CPU. Include it after defining sleet_arch_rseq_cpu. */
#ifndef SLEET_RSEQ_AREA_H
#define SLEET_RSEQ_AREA_H

#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/rseq.h>

static inline const char *sleet_arch_rseq_open(ptrdiff_t *area)
{
    *area = __rseq_offset;
    if (__rseq_size == 0 || (int32_t)sleet_arch_rseq_cpu(*area) < 0)
        return "libc has no rseq area: an old kernel, an emulator, or glibc.pthread.rseq=0";
    return NULL;
}

/* The area is there even if registering it failed; then it holds a negative number. */
static inline uint32_t sleet_arch_cpu(void)
{
    uint32_t cpu = sleet_arch_rseq_cpu(__rseq_offset);
    return __builtin_expect((int32_t)cpu >= 0, 1) ? cpu : (uint32_t)sched_getcpu();
}

#endif
