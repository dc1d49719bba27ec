/* All that depends on the CPU. The build puts one of the folders beside this file on the include
 * path; its cpu.h defines what is declared here. */
#ifndef SLEET_ARCH_H
#define SLEET_ARCH_H

#include <stdbool.h>
#include <stdint.h>

/* The cycle counter, as fast as it can be read: nearby instructions may pass it. */
static inline uint64_t sleet_arch_counter(void);

/* The same, in program order. For calibration. */
static inline uint64_t sleet_arch_counter_in_order(void);

/* The kernel's name for the counter as a clock source, or NULL if there is no counter. */
static inline const char *sleet_arch_counter_name(void);

/* Whether the CPU itself promises one rate in every power state. */
static inline bool sleet_arch_counter_is_steady(void);

/* The CPU that this thread is on; above any CPU number if unknown. */
static inline uint32_t sleet_arch_cpu(void);

/* Whether the CPU has the instruction of sleet_read_cpu, in sleet_inline.h. */
static inline bool sleet_arch_has_cpu_register(void);

/* Atomic, and relaxed: they order no other memory. */
static inline uint64_t sleet_arch_load(const uint64_t *word);
static inline void sleet_arch_store(uint64_t *word, uint64_t value);
static inline void sleet_arch_increment(uint64_t *word);
static inline bool sleet_arch_cas(uint64_t *word, uint64_t expected, uint64_t desired);

/* Barriers: loads before later loads and stores; loads and stores before later stores; and all. */
static inline void sleet_arch_acquire(void);
static inline void sleet_arch_release(void);
static inline void sleet_arch_barrier(void);

/* One turn of a spin. */
static inline void sleet_arch_relax(void);

#include "cpu.h"

#endif
