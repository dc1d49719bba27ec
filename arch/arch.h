/* All that depends on the CPU. The build puts one of the folders beside this file on the include
 * path; its cpu.h defines what is declared here. */
#ifndef SLEET_ARCH_H
#define SLEET_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The cycle counter, as fast as it can be read: nearby instructions may pass it. */
static inline uint64_t sleet_arch_counter(void);

/* The same, in program order. For calibration. */
static inline uint64_t sleet_arch_counter_in_order(void);

/* The kernel's name for the counter as a clock source, or NULL if there is no counter. */
static inline const char *sleet_arch_counter_name(void);

/* Whether the CPU itself promises one rate in every power state. */
static inline bool sleet_arch_counter_is_steady(void);

/* NULL if restartable sequences work here, with *area set for the next two; or why they do not. */
static inline const char *sleet_arch_rseq_open(ptrdiff_t *area);

/* The CPU that this thread is on, as the kernel's rseq area has it. Above any CPU number where
 * restartable sequences do not work. */
static inline uint32_t sleet_arch_rseq_cpu(ptrdiff_t area);

/* Compare-and-swap with no bus lock. Fails also if the thread is not on `cpu`, or is interrupted.
 * Atomic only if every writer of `word` comes through here with the same `cpu`. */
static inline bool sleet_arch_rseq_cas(ptrdiff_t area, uint32_t cpu, uint64_t *word,
                                       uint64_t expected, uint64_t desired);

/* The CPU that this thread is on, with or without rseq; above any CPU number if unknown. */
static inline uint32_t sleet_arch_cpu(void);

/* Atomic, and relaxed: they order no other memory. */
static inline uint64_t sleet_arch_load(const uint64_t *word);
static inline void sleet_arch_store(uint64_t *word, uint64_t value);
static inline void sleet_arch_increment(uint64_t *word);
static inline bool sleet_arch_cas(uint64_t *word, uint64_t expected, uint64_t desired);

/* Barriers: loads before later loads and stores; loads and stores before later stores; and all. */
static inline void sleet_arch_acquire(void);
static inline void sleet_arch_release(void);
static inline void sleet_arch_barrier(void);

/* A word of this thread's own, by its distance from the thread pointer. That distance is the same
 * in every thread for static thread-local data, so a call that knows it reads no table of the
 * loader's.
 */
static inline uint64_t sleet_arch_thread_load(ptrdiff_t offset);
static inline void sleet_arch_thread_store(ptrdiff_t offset, uint64_t value);
static inline ptrdiff_t sleet_arch_thread_offset(const void *address);

/* One turn of a spin. */
static inline void sleet_arch_relax(void);

#include "cpu.h"

#endif
