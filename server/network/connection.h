/* One client's socket. All of this runs on its worker's thread, inside one of the worker's
 * callbacks, and any call may free the connection. */
#ifndef SERVER_CONNECTION_H
#define SERVER_CONNECTION_H

#include <event2/event.h>
#include <sys/queue.h>

#include "protocol/session.h"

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

#endif
