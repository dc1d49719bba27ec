#include "client.h"

#include <poll.h>
#include <stdlib.h>

#include "base/common.h"

static const char *option(const postgresql_client *client, const char *keyword)
{
    for (const PQconninfoOption *each = client->options; each->keyword; each++)
        if (strcmp(each->keyword, keyword) == 0 && each->val)
            return each->val;
    return "";
}

/* Of a list with commas. A single port serves all hosts. */
static void item(const char *list, unsigned index, char text[SLEET_HOST_MAX + 1])
{
    for (; index > 0 && strchr(list, ','); index--)
        list = strchr(list, ',') + 1;
    snprintf(text, SLEET_HOST_MAX + 1, "%.*s", (int)strcspn(list, ","), list);
}

static unsigned count_items(const char *list)
{
    unsigned count = *list != '\0';
    for (; *list; list++)
        count += *list == ',';
    return count;
}

/* libpq begins with the address, which our messages have already. */
static sleet_link_state fail(sleet_database *database, sleet_link_state state)
{
    const char *message = PQerrorMessage(database->client), *cause = strstr(message, "failed: ");
    bool has_address = strncmp(message, "connection to server", 20) == 0 && cause;
    return sleet_link_fail(database, state, "%s", has_address ? cause + 8 : message);
}

/* libpq may replace its socket at any step of connecting, and closes it when it fails. */
static sleet_link_state note_socket(sleet_database *database, sleet_link_state state)
{
    if (!sleet_descriptor_note(&database->socket, PQsocket(database->client)))
        database->socket.number = -1;
    return state;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static sleet_link_state start(sleet_database *database, const char *address)
{
    const postgresql_client *client = (postgresql_client *)database;
    char host[SLEET_HOST_MAX + 1];
    item(option(client, "host"), database->host, host);
    bool is_local = !*address || strchr("/@", *address);
    const char *port = strrchr(database->hosts[database->host].name, ':') + 1;
    /* What follows the URI overrides it. Each query finds out for itself if it is on a standby. */
    database->client = PQconnectStartParams(
        (const char *[]){"fallback_application_name", "dbname", "host", "hostaddr", "port",
                         "target_session_attrs", "client_encoding", NULL},
        (const char *[]){"sleet", client->uri, *host ? host : address, is_local ? "" : address,
                         port, "any", "UTF8"},
        true);
    PQsetNoticeProcessor(database->client, ignore_notice, NULL);
    bool failed = PQstatus(database->client) == CONNECTION_BAD;
    return note_socket(database, failed ? fail(database, SLEET_LINK_BROKEN) : SLEET_LINK_WAITING);
}

static sleet_link_state log_in(sleet_database *database)
{
    bool is_reached = PQstatus(database->client) != CONNECTION_STARTED;
    PostgresPollingStatusType polled = PQconnectPoll(database->client);
    database->events = polled == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    if (polled == PGRES_POLLING_FAILED)
        return fail(database, is_reached ? SLEET_LINK_REFUSED : SLEET_LINK_BROKEN);
    return SLEET_LINK_WAITING;
}

void sleet_postgresql_quote(FILE *sql, const postgresql_client *client, const char *text)
{
    char *literal = PQescapeLiteral(client->database.client, text, strlen(text));
    /* Without memory, or for what is not UTF-8, the server refuses the whole query. */
    fputs(literal ? literal : "\"a text that is not UTF-8\"", sql);
    PQfreemem(literal);
}

static bool send_query(postgresql_client *client, const postgresql_query *query)
{
    char *text = NULL;
    size_t length;
    FILE *sql = open_memstream(&text, &length);
    if (!sql)
        return false;
    /* A query that we have given up must not wait behind a lock for ever. */
    fprintf(sql,
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
            "SET LOCAL statement_timeout = %" PRId64 ";",
            client->database.limit.allowed_ns / SLEET_MS_NS + 1);
    query->write(sql, client, query);
    bool is_whole = !ferror(sql);
    bool sent = fclose(sql) == 0 && is_whole && PQsetnonblocking(client->database.client, 1) == 0 &&
                PQsendQuery(client->database.client, text);
    free(text);
    return sent;
}

static sleet_link_state judge(postgresql_client *client)
{
    const PGresult *result = client->result;
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    client->lacks_table = code && strcmp(code, "42P01") == 0;
    /* A query that gives rows begins them with whether it may not write. */
    if ((code && strcmp(code, "25006") == 0) ||
        (PQntuples(result) > 0 && strcmp(PQgetvalue(result, 0, 0), "on") == 0))
        return sleet_link_fail(&client->database, SLEET_LINK_REFUSED,
                               "it is a standby, or read-only; name the primary");
    if (PQresultStatus(result) != PGRES_FATAL_ERROR || client->lacks_table)
        return SLEET_LINK_ANSWERED;
    if (!code || PQstatus(client->database.client) != CONNECTION_OK)
        return fail(&client->database, SLEET_LINK_BROKEN);
    return sleet_link_fail(&client->database, SLEET_LINK_REFUSED, "%s%s",
                           PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
                           strcmp(code, "42501") == 0
                               ? "; the user needs SELECT, INSERT and UPDATE "
                                 "on public.sleet_registry, or to create it"
                               : "");
}

static sleet_link_state exchange(postgresql_client *client, const postgresql_query *query)
{
    sleet_database *database = &client->database;
    PGconn *connection = database->client;
    if (!database->has_asked) {
        database->has_asked = true;
        PQclear(client->result);
        client->result = NULL;
        if (!send_query(client, query))
            return fail(database, SLEET_LINK_BROKEN);
    }
    int unsent = PQflush(connection);
    database->events = unsent > 0 ? POLLIN | POLLOUT : POLLIN;
    /* One read may leave the end of a TLS record behind, which poll cannot see. */
    for (int i = 0; i < 2; i++)
        if (unsent < 0 || !PQconsumeInput(connection))
            return fail(database, SLEET_LINK_BROKEN);
    while (!PQisBusy(connection)) {
        PGresult *result = PQgetResult(connection);
        if (!result)
            return judge(client);
        PQclear(client->result);
        client->result = result;
    }
    return SLEET_LINK_WAITING;
}

static sleet_link_state step(sleet_database *database, const void *query)
{
    return note_socket(database, PQstatus(database->client) == CONNECTION_OK
                                     ? exchange((postgresql_client *)database, query)
                                     : log_in(database));
}

static void disconnect(void *connection)
{
    PQfinish(connection);
}

/* libpq's messages quote the URI, or the part that it cannot read, which may be the password. */
static int refuse_uri(const char *message, sleet_error *error)
{
    int length = (int)strspn(message, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ -/");
    return sleet_fail(error, SLEET_EINVAL, "registry: libpq cannot read the URI: %.*s", length,
                      message);
}

/* Only a connection tells what the environment and a service file add to the URI. With this value
 * of target_session_attrs, it fails before it reaches for any host. */
static int read_options(postgresql_client *client, sleet_error *error)
{
    PGconn *probe = PQconnectStartParams((const char *[]){"dbname", "target_session_attrs", NULL},
                                         (const char *[]){client->uri, "?"}, true);
    client->options = PQconninfo(probe);
    const char *message = PQerrorMessage(probe);
    int status =
        client->options && strstr(message, "target_session_attrs") ? 0 : refuse_uri(message, error);
    PQfinish(probe);
    return status;
}

static int read_hosts(postgresql_client *client, sleet_error *error)
{
    sleet_database *database = &client->database;
    const char *hosts = option(client, "host"), *addresses = option(client, "hostaddr");
    unsigned count = (unsigned)sleet_max(count_items(*addresses ? addresses : hosts), 1);
    if (count > SLEET_DATABASE_HOSTS_MAX)
        return sleet_fail(error, SLEET_EINVAL, "registry: expected at most %d hosts",
                          SLEET_DATABASE_HOSTS_MAX);
    for (unsigned i = 0; i < count; i++) {
        char host[SLEET_HOST_MAX + 1], port[SLEET_HOST_MAX + 1];
        item(addresses, i, host);
        if (!*host)
            item(hosts, i, host);
        item(option(client, "port"), i, port);
        if (port[strspn(port, "0123456789")] || strlen(port) > 5 || (!*host && count > 1))
            return sleet_fail(error, SLEET_EINVAL,
                              "registry: each host needs a name, and a port "
                              "from 1 to 65535 or none");
        bool is_ipv6 = *host != '/' && strchr(host, ':');
        snprintf(database->hosts[database->host_count++].name, SLEET_ENDPOINT_SIZE,
                 is_ipv6 ? "[%.64s]:%.5s" : "%s:%.5s", host, *port ? port : "5432");
    }
    return 0;
}

int sleet_postgresql_open(postgresql_client *client, const sleet_store_settings *settings,
                          sleet_error *error)
{
    static const sleet_driver driver = {"PostgreSQL", start, step, disconnect};
    int status = sleet_database_open(&client->database, &driver, settings, error);
    if (status != 0)
        return status;
    if (!(client->uri = strdup(settings->address)))
        return sleet_fail(error, SLEET_EIO, "out of memory");
    sleet_guard_enter(&client->database.guard);
    status = read_options(client, error);
    sleet_guard_leave(&client->database.guard);
    return status != 0 ? status : read_hosts(client, error);
}

void sleet_postgresql_close(postgresql_client *client)
{
    sleet_database_close(&client->database);
    PQclear(client->result);
    PQconninfoFree(client->options);
    free(client->uri);
}
