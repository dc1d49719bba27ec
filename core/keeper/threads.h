/* The thread that steps a keeper. While its member keeps, a second one keeps the clock whenever the
 * first is waiting for the registry. */
#ifndef SLEET_THREADS_H
#define SLEET_THREADS_H

#include "base/thread.h"
#include "keeper/state.h"

typedef struct {
    sleet_keeper *keeper;
    sleet_thread stepper;
    sleet_thread clock;
} sleet_keeper_threads;

int sleet_keeper_threads_start(sleet_keeper_threads *threads, sleet_keeper *keeper,
                               sleet_error *error);

/* Does nothing unless they were started. */
void sleet_keeper_threads_stop(sleet_keeper_threads *threads);

#endif
