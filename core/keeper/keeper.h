/* The keeper joins the clock and the registry, and publishes what they allow as a snapshot. It is a
 * step function: a thread of ours calls it (thread.h), or the user's through sleet_maintain. */
#ifndef SLEET_KEEPER_H
#define SLEET_KEEPER_H

#include <pthread.h>

#include "clock/moment.h"
#include "keeper/tenure.h"

/* What other threads may learn of the keeper. */
typedef struct {
    sleet_statistics statistics; /* less what the lanes and the present time tell */
    int64_t datacenter;
    int64_t machine;
} sleet_report;

typedef struct {
    sleet_clock *clock; /* where snapshots are published */
    sleet_timeline timeline;
    sleet_calibration calibration;
    sleet_tenure tenure;
    sleet_snapshot_pool pool;

    /* In time since boot. */
    int64_t next_step_ns;
    int64_t next_extension_ns;

    uint64_t registry_errors;
    sleet_error last_error;

    pthread_mutex_t report_mutex; /* the keeper never waits for it */
    sleet_report report;
} sleet_keeper;

/* Claims nothing yet. No ID is minted at or below the tick of `floor_ms`. */
void sleet_keeper_init(sleet_keeper *keeper, sleet_clock *clock, sleet_registry *registry,
                       bool use_counter, int64_t floor_ms);

/* Does what is due, and returns the nanoseconds until more is. The calling thread must be an
 * enrolled reader, and only one may call at a time. */
int64_t sleet_keeper_step(sleet_keeper *keeper);

sleet_report sleet_keeper_report(sleet_keeper *keeper);

#endif
