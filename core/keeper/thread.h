/* The thread that steps a keeper, and stays out of the minting threads' way. */
#ifndef SLEET_THREAD_H
#define SLEET_THREAD_H

#include "keeper/keeper.h"

typedef struct {
    sleet_keeper *keeper; /* NULL unless running */
    pthread_t id;
    _Atomic uint32_t stopping; /* a futex */
} sleet_keeper_thread;

/* `cpu` is the one to pin it to, or SLEET_AUTO. */
int sleet_keeper_thread_start(sleet_keeper_thread *thread, sleet_keeper *keeper, int64_t cpu,
                              sleet_error *error);

void sleet_keeper_thread_stop(sleet_keeper_thread *thread);

#endif
