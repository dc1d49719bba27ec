/* Owns the generator. One thread calls all of this, and may wait for the registry in any call. */
#ifndef SERVER_SUPERVISOR_H
#define SERVER_SUPERVISOR_H

#include <sleet.h>

#include <stdbool.h>

#include "service/service.h"

/* ---- journal.c ------------------------------------------------------------------------------- */

/* Logs what happens to the generator: steps of the clock, failures of the registry, lost claims,
 * and when minting stops and resumes. */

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

/* ---- supervisor.c ---------------------------------------------------------------------------- */

typedef struct {
    char text[256];
} layout_options;

typedef struct {
    const cli_arguments *arguments;
    server_config config;
    layout_options layout; /* that cut-overs have put in place of the configured one; or empty */
    sleet *gen;
    sleet_stream *stream;
    int64_t highest_id; /* of all earlier generators */
    bool announced;     /* the coming cut-over is in the log */
    journal journal;
    int64_t next_look_ms, look_pause_ms; /* for the layout that the cut-over leads to */
    service services[2];                 /* the published one, and the next */
    int published;
} supervisor;

/* Returns CLI_OK, or reports and returns an exit status. */
int supervisor_open(supervisor *self, const cli_arguments *arguments, const server_config *config);

/* Follows a cut-over, and opens the generator again if there is none. Returns the milliseconds
 * until it is next due. */
int64_t supervisor_step(supervisor *self);

/* Reads the settings again. If they cannot serve, it reports that and keeps the old ones. */
void supervisor_reload(supervisor *self);

/* After the workers have ended. Also takes one that was never opened. */
void supervisor_close(supervisor *self);

#endif
