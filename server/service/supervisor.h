/* Owns the generator. One thread calls all of this, and may wait for the registry in any call. */
#ifndef SERVER_SUPERVISOR_H
#define SERVER_SUPERVISOR_H

#include "service/journal.h"
#include "service/service.h"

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
