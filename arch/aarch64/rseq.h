/* The commit with no exclusive access. glibc registers an rseq area for every thread, at one offset
 * from the thread pointer (tpidr_el0). */
#ifndef SLEET_AARCH64_RSEQ_H
#define SLEET_AARCH64_RSEQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/rseq.h>

static inline volatile struct rseq *sleet_arch_rseq_area(ptrdiff_t area)
{
    return (volatile struct rseq *)((char *)__builtin_thread_pointer() + area);
}

static inline uint32_t sleet_arch_rseq_cpu(ptrdiff_t area)
{
    return sleet_arch_rseq_area(area)->cpu_id;
}

/*          area->rseq_cs = &descriptor;
 *  start:  if (area->cpu_id != cpu) goto failed;
 *          if (*word != expected) goto failed;
 *          *word = desired;                          <- the commit
 *  end:    return true;
 *
 * If the thread is preempted, moved or signalled between start and end, the kernel resumes it at
 * `abort` instead. There is no barrier: the kernel reads the area on this same CPU, every writer of
 * the word runs on it too, and a CPU sees its own accesses in program order. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
static inline bool sleet_arch_rseq_cas(ptrdiff_t area, uint32_t cpu, uint64_t *word,
                                       uint64_t expected, uint64_t desired)
{
    __asm__ goto(
        ".pushsection __rseq_cs, \"aw\"\n"
        "   .balign 32\n"
        "3: .long 0, 0\n"            /* descriptor: version, flags, */
        "   .quad 1f, 2f - 1f, 4f\n" /* start, length, abort */
        ".popsection\n"

        "   adrp x15, 3b\n"
        "   add x15, x15, :lo12:3b\n"
        "   str x15, [%[area], %[rseq_cs]]\n"
        "1: ldr w15, [%[area], %[cpu_id]]\n"
        "   cmp w15, %w[cpu]\n"
        "   b.ne %l[failed]\n"
        "   ldr x15, [%[word]]\n"
        "   cmp x15, %[expected]\n"
        "   b.ne %l[failed]\n"
        "   str %[desired], [%[word]]\n" /* the commit */
        "2:\n"

        /* Out of the way, but in this section: from another, the branch might go through
         * a veneer of the linker's, which overwrites x16 and x17. */
        ".subsection 1\n"
        "   .balign 4\n"
        "   .inst %c[signature]\n" /* a trap; the kernel wants it just before `abort` */
        "4: b %l[failed]\n"
        ".previous\n"
        :
        : [area] "r"(sleet_arch_rseq_area(area)), [cpu] "r"(cpu), [word] "r"(word),
          [expected] "r"(expected), [desired] "r"(desired),
          [rseq_cs] "i"(offsetof(struct rseq, rseq_cs)),
          [cpu_id] "i"(offsetof(struct rseq, cpu_id)), [signature] "i"((uint64_t)RSEQ_SIG_CODE)
        : "memory", "cc", "x15"
        : failed);
    return true;
failed:
    return false;
}

#include "generic/rseq_area.h"

#endif
