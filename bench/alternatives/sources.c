/* The ways of making IDs that are compared. */
#include <sleet.h>

#include <err.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <string.h>
#include <uuid.h>

#include "alternatives.h"

/* ---- In this process ------------------------------------------------------------------------- */

static void next_from_sleet(void *generator, char text[BENCH_TEXT_SIZE])
{
    int64_t id = sleet_next(generator);
    if (id < 0)
        errx(1, "sleet_next: %s", sleet_strerror((int)id));
    sleet_format(id, SLEET_FORM_DECIMAL, text, BENCH_TEXT_SIZE);
}

static void close_sleet(void **clients)
{
    sleet_close(clients[0]);
}

static bench_source sleet_source(char **operands)
{
    sleet_error error;
    sleet *generator = sleet_open(operands[0], &error);
    if (!generator)
        errx(1, "%s", error.message);
    return (bench_source){next_from_sleet, close_sleet, {generator, generator}};
}

static void next_random_uuid(void *client, char text[BENCH_TEXT_SIZE])
{
    (void)client;
    uuid_t uuid;
    uuid_generate_random(uuid);
    uuid_unparse(uuid, text);
}

static bench_source random_uuid_source(char **operands)
{
    (void)operands;
    return (bench_source){.next = next_random_uuid};
}

static void next_time_uuid(void *client, char text[BENCH_TEXT_SIZE])
{
    (void)client;
    uuid_t uuid;
    if (uuid_generate_time_safe(uuid) != 0)
        errx(1,
             "libuuid has no safe UUID to give: it needs uuidd, or to write in /var/lib/libuuid");
    uuid_unparse(uuid, text);
}

static bench_source time_uuid_source(char **operands)
{
    (void)operands;
    return (bench_source){.next = next_time_uuid};
}

/* ---- MariaDB's auto_increment, over Unix sockets. It replaces the database sleet_tickets. ---- */

static void execute(MYSQL *connection, const char *statement)
{
    /* InnoDB settles a race for the one row by failing a client, which then asks again. */
    while (mysql_query(connection, statement) != 0)
        if (mysql_errno(connection) != ER_LOCK_DEADLOCK)
            errx(1, "%s: %s", statement, mysql_error(connection));
}

static MYSQL *connect_to(const char *socket)
{
    /* With an empty path the client library would pick the system's server. */
    if (!*socket)
        errx(2, "the socket's path is empty");
    MYSQL *connection = mysql_init(NULL);
    if (!connection)
        errx(1, "out of memory");
    if (!mysql_real_connect(connection, "localhost", "root", NULL, NULL, 0, socket, 0))
        errx(1, "%s", mysql_error(connection));
    return connection;
}

static MYSQL *create_table(const char *engine, const char *socket)
{
    if (strcmp(engine, "InnoDB") != 0 && strcmp(engine, "MyISAM") != 0)
        errx(2, "the engine is InnoDB or MyISAM, not '%s'", engine);
    MYSQL *connection = connect_to(socket);
    execute(connection, "CREATE OR REPLACE DATABASE sleet_tickets");
    char statement[256];
    snprintf(statement, sizeof statement,
             "CREATE TABLE sleet_tickets.tickets (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, "
             "stub CHAR(1) NOT NULL UNIQUE) ENGINE=%s",
             engine);
    execute(connection, statement);
    return connection;
}

static void next_ticket(void *connection, char text[BENCH_TEXT_SIZE])
{
    execute(connection, "REPLACE INTO sleet_tickets.tickets (stub) VALUES ('a')");
    /* LAST_INSERT_ID() comes with the reply, so it costs no second round trip. */
    snprintf(text, BENCH_TEXT_SIZE, "%llu", mysql_insert_id(connection));
}

static void disconnect(void **clients)
{
    for (size_t i = 0; i < BENCH_CLIENTS; i++)
        mysql_close(clients[i]);
    mysql_library_end();
}

static bench_source ticket_source(char **operands)
{
    MYSQL *first = create_table(operands[0], operands[1]);
    return (bench_source){next_ticket, disconnect, {first, connect_to(operands[1])}};
}

static bench_source masters_source(char **operands)
{
    MYSQL *odd = create_table(operands[0], operands[1]);
    MYSQL *even = create_table(operands[0], operands[2]);
    execute(odd, "SET auto_increment_increment = 2, auto_increment_offset = 1");
    execute(even, "SET auto_increment_increment = 2, auto_increment_offset = 2");
    return (bench_source){next_ticket, disconnect, {odd, even}};
}

const bench_kind bench_kinds[] = {
    {"sleet", " OPTIONS", 1, sleet_source},
    {"uuid4", "", 0, random_uuid_source},
    {"uuid1", "", 0, time_uuid_source},
    {"ticket", " ENGINE SOCKET", 2, ticket_source},
    {"masters", " ENGINE SOCKET SOCKET", 3, masters_source},
    {0},
};
