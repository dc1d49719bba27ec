/* What cpu.h is made of. Each but the first is a scheduling point. */
#ifndef SIMULATION_INSTRUCTIONS_H
#define SIMULATION_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

bool instruction_has_rseq(void);
uint64_t instruction_counter(void);
uint32_t instruction_cpu(void);
uint64_t instruction_load(const uint64_t *word);
void instruction_store(uint64_t *word, uint64_t value);
bool instruction_swap(uint64_t *word, uint64_t expected, uint64_t desired);
bool instruction_rseq_swap(uint32_t cpu, uint64_t *word, uint64_t expected, uint64_t desired);

#endif
