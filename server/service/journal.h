/* Logs what happens to the generator: steps of the clock, failures of the registry, lost claims,
 * and when minting stops and resumes. */
#ifndef SERVER_JOURNAL_H
#define SERVER_JOURNAL_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    sleet_statistics seen; /* at the last update */
    bool stopped;
    int64_t wall_lead_ns;   /* the wall clock minus the boot clock, when a step was last logged */
    int64_t quiet_until_ms; /* about the registry, which may fail many times a second */
} journal;

/* Logs that `gen` now serves. `new_layout` is empty, or the layout that a cut-over has led to. */
void journal_open(journal *self, sleet *gen, const char *new_layout);

/* Logs what has changed since the last call. */
void journal_update(journal *self, sleet *gen, const sleet_statistics *now);

#endif
