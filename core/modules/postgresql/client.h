/* Queries to PostgreSQL, through libpq's calls that do not wait.
 *
 * A query is one message of the simple protocol, and so one transaction that the server runs to its
 * end. A client that is stopped or cut off therefore never holds a lock, and no state is left in
 * the session, which a pooler may give to another. */
#ifndef SLEET_POSTGRESQL_CLIENT_H
#define SLEET_POSTGRESQL_CLIENT_H

#include <libpq-fe.h>

#include "modules/common/database.h"

typedef struct {
    sleet_database database;
    char *uri;
    PQconninfoOption *options; /* those of the URI, the environment and a service file together */
    PGresult *result;          /* of the last query's last statement */
    bool lacks_table;          /* which is why that failed */
} postgresql_client;

/* `client` must be zeroed before, and closed afterwards even if this fails. */
int sleet_postgresql_open(postgresql_client *client, const sleet_store_settings *settings,
                          sleet_error *error);
void sleet_postgresql_close(postgresql_client *client);

/* Writes the statements. Texts go through sleet_postgresql_quote. */
typedef struct postgresql_query {
    void (*write)(FILE *sql, const postgresql_client *client, const struct postgresql_query *query);
    const char *text;
    const sleet_row *rows;
    size_t row_count;
    const sleet_batch *after; /* of a swap */
} postgresql_query;

void sleet_postgresql_quote(FILE *sql, const postgresql_client *client, const char *text);

#endif
