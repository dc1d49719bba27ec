/* The commit with no bus lock. glibc registers an rseq area for every thread, at one offset from
 * the thread pointer (%fs). */
#ifndef SLEET_X86_64_RSEQ_H
#define SLEET_X86_64_RSEQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/rseq.h>

static inline uint32_t sleet_arch_rseq_cpu(ptrdiff_t area)
{
    uint32_t cpu;
    __asm__ volatile("movl %%fs:%c[cpu_id](%[area]), %[cpu]"
                     : [cpu] "=r"(cpu)
                     : [area] "r"(area), [cpu_id] "i"(offsetof(struct rseq, cpu_id)));
    return cpu;
}

/*          area->rseq_cs = &descriptor;
 *  start:  if (area->cpu_id != cpu) goto failed;
 *          if (*word != expected) goto failed;
 *          *word = desired;                          <- the commit
 *  end:    return true;
 *
 * If the thread is preempted, moved or signalled between start and end, the kernel resumes it at
 * `abort` instead. So nothing else runs on this CPU between the comparison and the commit. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
static inline bool sleet_arch_rseq_cas(ptrdiff_t area, uint32_t cpu, uint64_t *word,
                                       uint64_t expected, uint64_t desired)
{
    __asm__ goto(".pushsection __rseq_cs, \"aw\"\n"
                 "   .balign 32\n"
                 "3: .long 0, 0\n"            /* descriptor: version, flags, */
                 "   .quad 1f, 2f - 1f, 4f\n" /* start, length, abort */
                 ".popsection\n"

                 "   leaq 3b(%%rip), %%r11\n"
                 "   movq %%r11, %%fs:%c[rseq_cs](%[area])\n"
                 "1: cmpl %[cpu], %%fs:%c[cpu_id](%[area])\n"
                 "   jne %l[failed]\n"
                 "   cmpq %[expected], (%[word])\n"
                 "   jne %l[failed]\n"
                 "   movq %[desired], (%[word])\n" /* the commit */
                 "2:\n"

                 ".pushsection __rseq_failure, \"ax\"\n"
                 "   .byte 0x0f, 0xb9, 0x3d\n" /* makes the signature the operand of a trap */
                 "   .long %c[signature]\n"    /* the kernel wants it just before `abort` */
                 "4: jmp %l[failed]\n"
                 ".popsection\n"
                 :
                 : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [expected] "r"(expected),
                   [desired] "r"(desired), [rseq_cs] "i"(offsetof(struct rseq, rseq_cs)),
                   [cpu_id] "i"(offsetof(struct rseq, cpu_id)), [signature] "i"(RSEQ_SIG)
                 : "memory", "cc", "r11"
                 : failed);
    return true;
failed:
    return false;
}

#include "generic/rseq_area.h"

#endif
