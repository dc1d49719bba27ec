#include "database.h"

#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/common.h"
#include "fields.h"

enum { LOOKUP_POLL_MS = 2, RESENDS_MAX = 2 };

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

int sleet_database_open(sleet_database *database, const sleet_driver *driver,
                        const sleet_store_settings *settings, sleet_error *error)
{
    database->driver = driver;
    database->guard = (sleet_guard){.reserve_stdio_fds = settings->reserve_stdio_fds,
                                    .release_stdio_fds = settings->release_stdio_fds};
    const char *name = sleet_store_setting(settings, "registry_name");
    if (strlen(name) > SLEET_DATABASE_NAME_MAX)
        return sleet_fail(error, SLEET_EINVAL, "registry_name: expected at most %d bytes",
                          SLEET_DATABASE_NAME_MAX);
    snprintf(database->name, sizeof database->name, "%s", *name ? name : "ids");
    return 0;
}

static bool has_lost_socket(const sleet_database *database)
{
    return database->socket.number >= 0 && !sleet_descriptor_is_ours(&database->socket);
}

/* A client whose descriptor the program has taken is kept where a leak checker finds it. */
static void hang_up(sleet_database *database)
{
    static struct lost {
        void *client;
        struct lost *next;
    } * _Atomic lost_clients;
    struct lost *lost;
    sleet_guard_enter(&database->guard);
    if (database->client && !has_lost_socket(database)) {
        database->driver->disconnect(database->client);
    } else if (database->client && (lost = malloc(sizeof *lost))) {
        lost->client = database->client;
        lost->next = atomic_exchange(&lost_clients, lost);
    }
    database->client = NULL;
    sleet_guard_leave(&database->guard);
}

void sleet_database_close(sleet_database *database)
{
    if (database->client)
        hang_up(database);
    for (unsigned i = 0; i < database->host_count; i++)
        sleet_endpoint_close(&database->hosts[i]);
}

void sleet_database_abandon(sleet_storage *storage)
{
    const sleet_database *database = (sleet_database *)storage;
    if (database->client && sleet_descriptor_is_ours(&database->socket))
        close(database->socket.number);
}

void sleet_database_allow(sleet_storage *storage, sleet_time_limit limit)
{
    sleet_database *database = (sleet_database *)storage;
    database->limit = limit;
    database->deadline_ns = monotonic_ns() + limit.allowed_ns;
}

sleet_link_state sleet_link_fail(sleet_database *database, sleet_link_state state,
                                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(database->reason, sizeof database->reason, format, arguments);
    va_end(arguments);
    database->reason[strcspn(database->reason, "\r\n")] = '\0';
    return state;
}

static int64_t end_of_patience_ns(const sleet_database *database)
{
    return sleet_min(monotonic_ns() + database->limit.patience_ns, database->deadline_ns);
}

static sleet_link_state start_connecting(sleet_database *database)
{
    sleet_endpoint *host = &database->hosts[database->host];
    const char *all, *failure;
    for (int64_t until_ns = end_of_patience_ns(database);
         !sleet_endpoint_addresses(host, &all, &failure); poll(NULL, 0, LOOKUP_POLL_MS))
        if (monotonic_ns() >= until_ns)
            return sleet_link_fail(database, SLEET_LINK_WAITING, "the look-up of its name hangs");
    if (failure)
        return sleet_link_fail(database, SLEET_LINK_BROKEN, "cannot resolve its name: %s", failure);

    char address[SLEET_ENDPOINT_SIZE];
    if (!sleet_endpoint_address(host, database->address, address)) /* it has fewer now */
        sleet_endpoint_address(host, database->address = 0, address);
    sleet_guard_enter(&database->guard);
    database->socket.number = -1;
    sleet_link_state state = database->driver->connect(database, address);
    sleet_guard_leave(&database->guard);
    return state;
}

/* One try at one address. SLEET_LINK_WAITING if that has been silent for too long. */
static sleet_link_state converse(sleet_database *database, const void *request)
{
    database->has_asked = false;
    database->events = POLLOUT;
    if (database->client && has_lost_socket(database))
        hang_up(database);
    sleet_link_state state = database->client ? SLEET_LINK_WAITING : start_connecting(database);
    int64_t until_ns = end_of_patience_ns(database);
    while (database->client && state == SLEET_LINK_WAITING) {
        int64_t left_ms = (until_ns - monotonic_ns()) / SLEET_MS_NS + 1;
        struct pollfd polled = {database->socket.number, database->events, 0};
        int ready = poll(&polled, 1, (int)sleet_max(left_ms, 0));
        if (monotonic_ns() >= (ready > 0 ? database->deadline_ns : until_ns))
            return sleet_link_fail(database, SLEET_LINK_WAITING, "no answer in %" PRId64 " ms",
                                   database->limit.allowed_ns / SLEET_MS_NS);
        if (ready <= 0)
            continue;
        sleet_guard_enter(&database->guard);
        state = has_lost_socket(database)
                    ? sleet_link_fail(database, SLEET_LINK_BROKEN, "the program closed the socket")
                    : database->driver->step(database, request);
        sleet_guard_leave(&database->guard);
        until_ns = end_of_patience_ns(database);
    }
    return state;
}

/* To the host's next address, or else to the next host. The name that is left may have moved. */
static void move_on(sleet_database *database)
{
    sleet_endpoint *host = &database->hosts[database->host];
    char address[SLEET_ENDPOINT_SIZE];
    if (sleet_endpoint_address(host, ++database->address, address))
        return;
    sleet_endpoint_look_up(host);
    database->address = 0;
    database->host = (database->host + 1) % database->host_count;
}

/* It ends early once every address has failed in a row, which a silent one has not. Patience
 * doubles with each round, since the silent server may only be slow. */
int sleet_database_ask(sleet_database *database, const void *request, bool is_swap,
                       sleet_error *error)
{
    sleet_link_state worst = SLEET_LINK_WAITING;
    sleet_set_error(error, SLEET_EIO, "%s at %.80s: no answer in %" PRId64 " ms",
                    database->driver->name, database->hosts[database->host].name,
                    database->limit.allowed_ns / SLEET_MS_NS);
    /* One more if it starts among a host's addresses, and so comes back to the others. */
    unsigned hosts_left = database->host_count + (database->address > 0), resends = 0;
    while (hosts_left > 0 && monotonic_ns() < database->deadline_ns) {
        sleet_link_state state = converse(database, request);
        if (state == SLEET_LINK_ANSWERED)
            return 0;
        hang_up(database);
        /* A connection may have ended while it was idle, with the server still there. */
        bool stay = state == SLEET_LINK_BROKEN && database->has_asked && resends++ < RESENDS_MAX;
        if (!stay && state >= worst) { /* one's refusal says more than another's absence */
            worst = state;
            sleet_set_error(error, SLEET_EIO, "%s at %.80s: %s", database->driver->name,
                            database->hosts[database->host].name, database->reason);
        }
        if (!stay)
            move_on(database);
        if (state == SLEET_LINK_WAITING) {
            hosts_left = database->host_count + (database->address > 0);
            database->limit.patience_ns *= database->host == 0 && database->address == 0 ? 2 : 1;
        } else if (!stay && database->address == 0) {
            hosts_left--;
        }
        if (is_swap && database->has_asked && state != SLEET_LINK_REFUSED)
            return SLEET_CONFLICT_OR_DONE;
    }
    return SLEET_EIO;
}

sleet_row *sleet_rows_of(const sleet_batch *before, const sleet_batch *after)
{
    size_t count = before->count;
    size_t text_size = after ? SLEET_HEADER_TEXT_SIZE + count * SLEET_RECORD_TEXT_SIZE : 0;
    sleet_row *rows = calloc(1, (count + 1) * sizeof *rows + text_size);
    if (!rows)
        return NULL;
    char *text = (char *)&rows[count + 1];
    int64_t version = before->header->version;
    rows[0] = (sleet_row){"header", version, after ? after->header->version : version, NULL};
    if (after && rows[0].new_version != version)
        sleet_write_header(after->header, rows[0].text = text);
    for (size_t i = 0; i < count; i++) {
        const sleet_record *record = &before->records[i];
        sleet_row *row = &rows[i + 1];
        snprintf(row->key, sizeof row->key, "%d/%" PRId64 "/%" PRId64, before->era,
                 record->node.datacenter, record->node.machine);
        if (!after)
            continue;
        row->old_version = record->version;
        row->new_version = after->records[i].version;
        row->text = text + SLEET_HEADER_TEXT_SIZE + i * SLEET_RECORD_TEXT_SIZE;
        sleet_write_record(&after->records[i], row->text);
    }
    return rows;
}

int sleet_take_row(sleet_batch *batch, const char *key, int64_t version, const char *text,
                   sleet_record_visitor *visit, void *context, sleet_error *error)
{
    if (strcmp(key, "header") == 0) {
        batch->header->version = version;
        if (version == 0 || !sleet_read_header(text, batch->header))
            return sleet_fail(error, SLEET_EIO,
                              "the registry's header is damaged, or from a newer version of sleet");
        return 0;
    }
    char *end;
    sleet_record found = {.version = version};
    if (strtol(key, &end, 10) != batch->era || *end != '/')
        return 0;
    found.node.datacenter = strtoll(end + 1, &end, 10);
    found.node.machine = *end == '/' ? strtoll(end + 1, &end, 10) : -1;
    if (*end || found.node.datacenter < 0 || found.node.machine < 0)
        return 0;
    sleet_read_record(version ? text : "", &found); /* 0 is for a record that does not exist */
    if (visit)
        visit(&found, context);
    for (size_t i = 0; !visit && i < batch->count; i++)
        if (batch->records[i].node.machine == found.node.machine)
            batch->records[i] = found;
    return 0;
}
