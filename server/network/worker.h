/* A thread with an event loop, and the connections that it was dealt. A connection stays with one
 * worker for life. */
#ifndef SERVER_WORKER_H
#define SERVER_WORKER_H

#include <event2/event.h>
#include <pthread.h>

#include "network/connection.h"

typedef struct worker {
    int number;
    pthread_t thread;
    struct event_base *base;
    int inbox[2];    /* a pipe of new connections; its end tells the worker to stop */
    int retry_timer; /* a timerfd: libevent's own timers are coarser than a tick */
    bool retry_armed;
    bool had_parked; /* when this callback began */
    struct event *on_inbox, *on_retry, *on_sweep;
    int64_t expired_ms; /* when the parked requests' deadlines were last looked at */
    int64_t served_ms;  /* when the parked requests were last tried */
    bool large_first;   /* which of their two queues has the next turn */
    int64_t stop_by_ms;

    context context;
    struct connection_queue queues[CONNECTION_STATES]; /* each with its oldest first */
    size_t unread_bytes;                               /* of all its connections */
    char scratch[REQUEST_MAX];
} worker;

/* NULL, with errno set, on failure. */
worker *worker_start(int number);

/* For the acceptor. The worker owns the descriptor from then on. */
void worker_adopt(worker *self, int descriptor, protocol_kind kind);

/* Has it answer what is in flight and end; then waits for that, and frees it. */
void worker_stop(worker *self);
void worker_join(worker *self);

#endif
