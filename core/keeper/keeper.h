/* The keeper joins the clock and the registry, and publishes what they allow. */
#ifndef SLEET_KEEPER_H
#define SLEET_KEEPER_H

#include "base/thread.h"
#include "keeper/state.h"

/* Steps until the member holds a claim, a mark is confirmed, and the floor and `after` have passed,
 * all within `open_timeout`. A wait that is known to take longer is refused at once. The caller
 * calls sleet_keeper_leave even after a failure. */
int sleet_keeper_open(sleet_keeper *keeper, sleet_error *error);

/* Acts on one row of the table, and returns 0. At the end of a round, it returns the nanoseconds to
 * wait instead. One thread at a time. */
int64_t sleet_keeper_step(sleet_keeper *keeper);

/* Gives up this member's hold, and lets the next member that looks take over. The mark is lowered
 * to `last_id`, unless that is SLEET_ANY_ID. */
void sleet_keeper_leave(sleet_keeper *keeper, uint64_t last_id);

/* One thread steps the keeper. While its member keeps, a second one keeps the clock whenever the
 * first is waiting for the registry. */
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
