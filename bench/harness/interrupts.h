/* One CPU's column of /proc/interrupts. */
#ifndef BENCH_INTERRUPTS_H
#define BENCH_INTERRUPTS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    int64_t timer;
    int64_t from_cpus; /* rescheduling, function calls (membarrier among them) and TLB shootdowns */
    int64_t other;     /* devices, mostly */
} bench_interrupts;

/* False if the table has no column for `cpu`. */
bool bench_read_interrupts(FILE *table, unsigned cpu, bench_interrupts *counts);

#endif
