/* IDs from MariaDB's auto_increment, over Unix sockets. It replaces the database sleet_tickets. */
#include "source.h"

#include <mysql.h>
#include <mysqld_error.h>

#include <err.h>
#include <stdio.h>
#include <string.h>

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

bench_source bench_ticket_source(char **operands)
{
    MYSQL *first = create_table(operands[0], operands[1]);
    return (bench_source){next_ticket, disconnect, {first, connect_to(operands[1])}};
}

bench_source bench_masters_source(char **operands)
{
    MYSQL *odd = create_table(operands[0], operands[1]);
    MYSQL *even = create_table(operands[0], operands[2]);
    execute(odd, "SET auto_increment_increment = 2, auto_increment_offset = 1");
    execute(even, "SET auto_increment_increment = 2, auto_increment_offset = 2");
    return (bench_source){next_ticket, disconnect, {odd, even}};
}
