#include "network/network.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"

/* What a killed server leaves. A socket that answers, and any other file, is somebody's. */
static void remove_if_stale(const endpoint *point)
{
    struct stat file;
    if (lstat(point->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
    if (connect(probe, &point->any, point->length) != 0 && errno == ECONNREFUSED)
        unlink(point->local.sun_path);
    close(probe);
}

/* Returns the descriptor, or -1. */
static int bind_to(const endpoint *point)
{
    int family = point->any.sa_family, on = 1;
    int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    if (family == AF_UNIX) {
        remove_if_stale(point);
    } else {
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        /* Connections inherit these. */
        setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }
    if (family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
    if (bind(descriptor, &point->any, point->length) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static bool listen_at(acceptor *self, const endpoint *point, protocol_kind kind, int mode)
{
    listener *fresh = &self->listeners[self->listener_count];
    *fresh = (listener){bind_to(point), kind, *point};
    if (fresh->descriptor < 0)
        return false;
    self->listener_count++;
    /* Nobody can connect before listen, so the umask's mode does no harm until then. */
    if (point->any.sa_family == AF_UNIX && mode >= 0 &&
        chmod(point->local.sun_path, (mode_t)mode) != 0)
        return false;
    if (listen(fresh->descriptor, SOMAXCONN) != 0)
        return false;
    if (point->any.sa_family != AF_UNIX)
        getsockname(fresh->descriptor, &fresh->point.any, &fresh->point.length);
    char text[ADDRESS_TEXT_SIZE];
    endpoint_spell(&fresh->point, text);
    cli_say("listening for %s on %s", protocol_names[kind], text);
    return true;
}

/* False, with errno set, unless it listens on each endpoint that this host has, and on one at
 * least. localhost is ::1 too, even where IPv6 is off. */
static bool listen_at_all(acceptor *self, const server_address *address, protocol_kind kind,
                          int mode)
{
    int absent = 0;
    for (int i = 0; i < address->count; i++)
        if (!listen_at(self, &address->endpoints[i], kind, mode) &&
            ((errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT) || ++absent == address->count))
            return false;
    return true;
}

static bool is_repeated(const server_address *addresses, int index)
{
    for (int i = 0; i < index; i++)
        if (strcmp(addresses[i].text, addresses[index].text) == 0)
            return true;
    return false;
}

static int listen_for(acceptor *self, const server_config *config, protocol_kind kind)
{
    const server_address *addresses = config->addresses[kind];
    int before = self->listener_count;
    for (int i = 0; i < ADDRESSES_MAX && addresses[i].count; i++) {
        if (is_repeated(addresses, i) ||
            listen_at_all(self, &addresses[i], kind, config->socket_mode))
            continue;
        /* One manifest names both families, and must also serve on a kernel without IPv6. */
        int cause = errno;
        cli_say("cannot listen on %s: %s", addresses[i].text, strerror(cause));
        if (cause != EAFNOSUPPORT)
            return CLI_FAILED;
    }
    return addresses[0].count && self->listener_count == before ? CLI_FAILED : CLI_OK;
}

int acceptor_listen(acceptor *self, const server_config *config)
{
    int status = CLI_OK;
    for (protocol_kind kind = 0; kind < PROTOCOL_COUNT && status == CLI_OK; kind++)
        status = listen_for(self, config, kind);
    return status;
}

static void turn_away(int descriptor, protocol_kind kind)
{
    context shared = {.counters = &counter_sets[COUNTERS_OF_ACCEPTOR],
                      .body.bytes = evbuffer_new()};
    session client = {.context = &shared, .output.bytes = evbuffer_new()};
    count_up(shared.counters, COUNT_REFUSED_CONNECTIONS, 1);
    if (shared.body.bytes && client.output.bytes) {
        /* Redis's words, which its libraries know. */
        (kind == PROTOCOL_HTTP ? http_turn_away : resp_turn_away)(&client,
                                                                  "max number of clients reached");
        if (!client.output.failed)
            evbuffer_write(client.output.bytes, descriptor);
    }
    /* With its request unread, closing would reset the connection. */
    char request[REQUEST_MAX];
    shutdown(descriptor, SHUT_WR);
    recv(descriptor, request, sizeof request, 0);
    close(descriptor);
    if (shared.body.bytes)
        evbuffer_free(shared.body.bytes);
    if (client.output.bytes)
        evbuffer_free(client.output.bytes);
}

static void accept_from(acceptor *self, const listener *source, int most)
{
    for (int i = 0; i < most; i++) {
        int descriptor = accept4(source->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0) {
            /* Short of descriptors or memory, the socket stays readable: do not spin on it. */
            if (errno != EAGAIN && errno != ECONNABORTED)
                poll(NULL, 0, 10);
            return;
        }
        int64_t limit = service_enter()->config.max_connections;
        service_leave(SERVICE_ACCEPTOR, 0);
        if (atomic_load(&open_connections) >= limit) {
            turn_away(descriptor, source->kind);
            continue;
        }
        worker_adopt(self->workers[self->next_worker], descriptor, source->kind);
        self->next_worker = (self->next_worker + 1) % self->worker_count;
    }
}

static void *run(void *argument)
{
    acceptor *self = argument;
    struct pollfd watched[LISTENERS_MAX + 1] = {{.fd = self->stop, .events = POLLIN}};
    for (int i = 0; i < self->listener_count; i++)
        watched[i + 1] = (struct pollfd){.fd = self->listeners[i].descriptor, .events = POLLIN};
    pthread_setname_np(pthread_self(), "acceptor");
    service_join();
    for (bool stopping = false; !stopping;) {
        if (poll(watched, (nfds_t)self->listener_count + 1, -1) < 0)
            continue;
        /* Those in the backlog have sent their requests, and so are in flight. */
        stopping = watched[0].revents != 0;
        for (int i = 0; i < self->listener_count; i++)
            if (watched[i + 1].revents)
                accept_from(self, &self->listeners[i], stopping ? SOMAXCONN : 64);
    }
    service_quit();
    return NULL;
}

int acceptor_start(acceptor *self, int workers)
{
    for (; self->worker_count < workers; self->worker_count++) {
        self->workers[self->worker_count] = worker_start(self->worker_count);
        if (!self->workers[self->worker_count])
            return cli_fail(CLI_FAILED, "cannot start a worker: %s", strerror(errno));
    }
    self->stop = eventfd(0, EFD_CLOEXEC);
    int cause = self->stop < 0 ? errno : pthread_create(&self->thread, NULL, run, self);
    self->running = cause == 0;
    return cause ? cli_fail(CLI_FAILED, "cannot start a thread: %s", strerror(cause)) : CLI_OK;
}

void acceptor_close(acceptor *self)
{
    if (self->running) {
        eventfd_write(self->stop, 1);
        pthread_join(self->thread, NULL);
        close(self->stop);
    }
    for (const listener *each = self->listeners; each < self->listeners + self->listener_count;
         each++) {
        if (each->point.any.sa_family == AF_UNIX)
            unlink(each->point.local.sun_path);
        close(each->descriptor);
    }
    for (int i = 0; i < self->worker_count; i++)
        worker_stop(self->workers[i]);
    for (int i = 0; i < self->worker_count; i++)
        worker_join(self->workers[i]);
}
