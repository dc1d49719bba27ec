/* What the workers serve with: the settings and the generator, published through RCU.
 *
 * A worker reads it only between service_enter and service_leave, and never waits in between. So
 * once service_publish has returned, no worker uses the old generator, and every ID that it gave
 * has been reported. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "config/config.h"

typedef struct {
    server_config config;
    sleet *gen;           /* NULL while it is being replaced, or after that has failed */
    sleet_stream *stream; /* its stream 0, which gives every ID: so they rise across all workers */
    char outage[256];     /* why it has failed; otherwise empty */
} service;

/* Every reading thread calls the first once before the others, and the second before it ends. */
void service_join(void);
void service_quit(void);

/* `reader` is a worker's number, or SERVICE_ACCEPTOR; `highest_id` is the last that it minted. */
enum { SERVICE_ACCEPTOR = WORKERS_MAX };
const service *service_enter(void);
void service_leave(int reader, int64_t highest_id);

/* For one thread only. Returns after a grace period, with the highest ID reported so far, or 0. */
int64_t service_publish(const service *fresh);

#endif
