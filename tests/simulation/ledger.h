/* Every ID and every claim of a run: checks uniqueness and the fence.
 *
 * Floors and marks come from the simulated disk, never from what the library believes. */
#ifndef SIMULATION_LEDGER_H
#define SIMULATION_LEDGER_H

#include "process.h"

/* Of one machine ID. */
typedef struct claim {
    int64_t machine;
    int64_t floor_ms; /* the mark that it found */
    int64_t mark_ms;  /* the highest that it has made durable */
    int number;       /* later claims have higher ones */
    bool is_shared;
    struct claim *earlier;
} claim;

claim *ledger_add_claim(life *holder, int64_t machine, int64_t floor_ms);

/* The mark that a power cut would now leave. `writer` made it so, or is NULL. */
void ledger_set_durable_mark(int64_t machine, int64_t mark_ms, claim *writer);

/* A tick scale's limit opens every tick from its lane's word up to it. */
void ledger_check_limit(const life *writer, int64_t word, int64_t limit);

/* At the instant when the ID is returned. */
void ledger_enter(const life *minter, int64_t id);

#endif
