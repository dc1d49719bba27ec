/* What cpu.h and inline.h are made of. All but the first two are scheduling points. */
#ifndef SIMULATION_INSTRUCTIONS_H
#define SIMULATION_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

bool instruction_has_cpu_register(void);
uintptr_t instruction_caches(void);
uint64_t instruction_counter(void);
uint32_t instruction_cpu(void);
uint64_t instruction_load(const uint64_t *word);
void instruction_store(uint64_t *word, uint64_t value);
bool instruction_swap(uint64_t *word, uint64_t expected, uint64_t desired);

/* A thread's own words. Only a signal can come between two of these, as nothing else could tell. */
uint64_t instruction_cache_load(uintptr_t place);
void instruction_cache_store(uintptr_t place, uint64_t value);
uint64_t instruction_cache_add(uintptr_t place, uint64_t value);

#endif
