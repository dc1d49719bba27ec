/* The sockets, and the threads that serve them. */
#ifndef SERVER_NETWORK_H
#define SERVER_NETWORK_H

#include <event2/event.h>
#include <pthread.h>
#include <sys/queue.h>

#include "protocol/session.h"

/* ---- connection.c ---------------------------------------------------------------------------- */

/* One client's socket. All of this runs on its worker's thread, inside one of the worker's
 * callbacks, and any call may free the connection. */

enum {
    UNREAD_MAX = 256 * 1024, /* of replies that the kernel has no room for; then reading stops */
    UNREAD_PATIENCE_MS = 2000,
    WORKER_UNREAD_MAX = 64 * 1024 * 1024,
    LINGER_MS = 1000,
};

typedef enum {
    CONNECTION_READING,
    CONNECTION_PARKED,       /* its first request waits for a few IDs */
    CONNECTION_PARKED_LARGE, /* or for more than SMALL_BATCH_MAX */
    CONNECTION_RESTING,      /* it was refused for overload, and is not read until its turn comes */
    CONNECTION_WRITING,      /* it must take its replies before anything else happens */
    CONNECTION_LINGERING,    /* closing with unread input would reset it, and lose the last reply */
    CONNECTION_STATES
} connection_state;

typedef struct connection {
    TAILQ_ENTRY(connection) link;
    struct worker *worker;
    connection_state state;
    int64_t since_ms; /* its last progress */
    int descriptor;
    protocol_kind kind;
    struct event *on_readable, *on_writable;
    bool reads, writes;     /* which of the two are added */
    struct evbuffer *input; /* what is not yet answered */
    size_t unread_bytes;    /* as counted in the worker's sum */
    session session;
} connection;

TAILQ_HEAD(connection_queue, connection);

/* `on_socket` gets the connection as its argument, and calls connection_serve. */
void connection_open(struct worker *owner, int descriptor, protocol_kind kind,
                     event_callback_fn on_socket);

/* Its socket can be read or written: `events` is EV_READ or EV_WRITE. */
void connection_serve(connection *self, short events);

/* Tries a parked request again. Returns false if that request must wait on. */
bool connection_resume(connection *self);

/* Ends its rest. */
void connection_wake(connection *self);

/* It has been too long in its state. */
void connection_expire(connection *self);

/* Memory is getting short: unread replies must be taken now, however few they are. */
void connection_press(connection *self);

/* The server stops: answers what has arrived, and closes. */
void connection_finish(connection *self);

void connection_close(connection *self);

/* ---- worker.c -------------------------------------------------------------------------------- */

/* A thread with an event loop, and the connections that it was dealt. A connection stays with one
 * worker for life. */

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

/* ---- acceptor.c ------------------------------------------------------------------------------ */

/* The listening sockets, and the thread that deals their connections out to the workers in turn.
 * The functions that return int give CLI_OK, or report and give an exit status. */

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
