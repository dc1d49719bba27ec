/* What the storages on PostgreSQL and Redis share: a registry as rows of text, and one connection
 * that gets an answer out of several hosts in bounded time. A driver only moves that connection on,
 * and never waits. */
#ifndef SLEET_DATABASE_H
#define SLEET_DATABASE_H

#include "endpoint.h"
#include "guard.h"
#include "registry/storage.h"

enum { SLEET_DATABASE_HOSTS_MAX = 16, SLEET_DATABASE_NAME_MAX = 63 };

typedef enum {
    SLEET_LINK_WAITING,
    SLEET_LINK_ANSWERED,
    SLEET_LINK_BROKEN, /* the server was not reached, or the connection has ended */
    SLEET_LINK_REFUSED /* the server has said why it is of no use, and has changed nothing */
} sleet_link_state;

typedef struct sleet_database sleet_database;

/* All three are called inside the guard. A failure comes with the database's `reason`. */
typedef struct {
    const char *name;
    /* Sets `client` and `socket`. The address is numeric, or a Unix socket's directory. */
    sleet_link_state (*connect)(sleet_database *database, const char *address);
    /* Logs in, sends the request unless it `has_asked`, and reads, as far as it can. */
    sleet_link_state (*step)(sleet_database *database, const void *request);
    void (*disconnect)(void *client);
} sleet_driver;

/* It is the first member of a driver's storage. */
struct sleet_database {
    const sleet_driver *driver;
    char name[SLEET_DATABASE_NAME_MAX + 1]; /* the option registry_name */
    unsigned host_count;
    sleet_endpoint hosts[SLEET_DATABASE_HOSTS_MAX];
    sleet_guard guard;
    sleet_time_limit limit;
    int64_t deadline_ns;

    /* The connection. */
    unsigned host, address; /* where it leads, or the next will */
    void *client;           /* the driver's, or NULL */
    sleet_descriptor socket;
    short events; /* what to poll for before the next step */
    bool has_asked;
    char reason[200];
};

/* `database` must be zeroed before. The caller fills the hosts. */
int sleet_database_open(sleet_database *database, const sleet_driver *driver,
                        const sleet_store_settings *settings, sleet_error *error);
void sleet_database_close(sleet_database *database);

/* As in storage.h. */
void sleet_database_abandon(sleet_storage *storage);
void sleet_database_allow(sleet_storage *storage, sleet_time_limit limit);

/* 0 if a host has answered, or SLEET_EIO. A swap that may have arrived is not sent again, and gives
 * SLEET_CONFLICT_OR_DONE. */
int sleet_database_ask(sleet_database *database, const void *request, bool is_swap,
                       sleet_error *error);

/* For a driver: sets the reason, and returns `state`. */
__attribute__((format(printf, 3, 4))) sleet_link_state
sleet_link_fail(sleet_database *database, sleet_link_state state, const char *format, ...);

/* A row's key is "header" or "ERA/DATACENTER/MACHINE", and its text is that of fields.h. */
typedef struct {
    char key[64];
    int64_t old_version, new_version;
    char *text; /* NULL unless it is to be written */
} sleet_row;

/* The header's row and then each record's, in one block for the caller to free; NULL if memory has
 * run out. `after` is NULL for a read. */
sleet_row *sleet_rows_of(const sleet_batch *before, const sleet_batch *after);

/* Gives a row that was read to the batch, or to `visit` if that is not NULL. */
int sleet_take_row(sleet_batch *batch, const char *key, int64_t version, const char *text,
                   sleet_record_visitor *visit, void *context, sleet_error *error);

#endif
