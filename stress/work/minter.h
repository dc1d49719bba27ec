/* One minting thread: flat out or on a schedule, it asks for IDs and puts them on its trail. */
#ifndef STRESS_MINTER_H
#define STRESS_MINTER_H

#include "arena.h"

typedef struct {
    shared_arena *arena;
    shared_seat *seat;
    size_t index; /* among the threads of all seats */
    sleet *gen;
    uint64_t random;
    int64_t *ids; /* room for a batch */
} minter_task;

/* It ends its trail before it returns. */
void minter_run(const minter_task *task);

/* The first node that IDs should bear: what was asked for, and only for `auto` what the generator
 * says. */
int64_t minter_owner(const stress_settings *settings, const shared_seat *seat, sleet *gen);

#endif
