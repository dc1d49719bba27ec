/* The listening sockets, and the thread that deals their connections out to the workers in turn.
 * The functions that return int give CLI_OK, or report and give an exit status. */
#ifndef SERVER_ACCEPTOR_H
#define SERVER_ACCEPTOR_H

#include "network/worker.h"

enum { LISTENERS_MAX = PROTOCOL_COUNT * ADDRESSES_MAX * ENDPOINTS_MAX };

typedef struct {
    int descriptor;
    protocol_kind kind;
    endpoint point;
} listener;

/* Starts as zeros. */
typedef struct {
    listener listeners[LISTENERS_MAX];
    int listener_count;
    worker *workers[WORKERS_MAX];
    int worker_count, next_worker;
    int stop; /* an eventfd */
    pthread_t thread;
    bool running;
} acceptor;

/* Clients can connect from here on, and are answered from acceptor_start on. */
int acceptor_listen(acceptor *self, const server_config *config);

/* The service must be published. */
int acceptor_start(acceptor *self, int workers);

/* Stops listening, and waits until the workers have answered what is in flight. */
void acceptor_close(acceptor *self);

#endif
