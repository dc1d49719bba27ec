/* Not on bufferevents, which cost two epoll_ctl calls and an ioctl for each reply. */
#include "network/network.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t unread(const connection *self)
{
    return output_length(&self->session.output);
}

static bool is_transient(void)
{
    return errno == EAGAIN || errno == EINTR;
}

void connection_close(connection *self)
{
    TAILQ_REMOVE(&self->worker->queues[self->state], self, link);
    self->worker->unread_bytes -= self->unread_bytes;
    session_end(&self->session);
    if (self->on_readable)
        event_free(self->on_readable);
    if (self->on_writable)
        event_free(self->on_writable);
    if (self->input)
        evbuffer_free(self->input);
    if (self->session.output.bytes)
        evbuffer_free(self->session.output.bytes);
    atomic_fetch_sub(&open_connections, 1);
    close(self->descriptor);
    free(self);
}

static void drop(connection *self, counter_kind reason)
{
    count_up(self->worker->context.counters, reason, 1);
    connection_close(self);
}

static void move_to_back(connection *self, connection_state state)
{
    TAILQ_REMOVE(&self->worker->queues[self->state], self, link);
    TAILQ_INSERT_TAIL(&self->worker->queues[state], self, link);
    self->state = state;
    self->since_ms = self->worker->context.now_ms;
}

/* False if there is no memory to add it. */
static bool set_watch(struct event *event, bool *added, bool wanted)
{
    if (wanted && !*added && event_add(event, NULL) != 0)
        return false;
    if (!wanted && *added)
        event_del(event);
    *added = wanted;
    return true;
}

/* Returns the bytes written, or -1 if the client has gone. */
static ssize_t flush(connection *self)
{
    struct evbuffer *bytes = self->session.output.bytes;
    struct evbuffer_iovec piece;
    ssize_t sent = 0;
    /* The usual single piece goes by send, which is a shorter way into the kernel than writev. */
    if (evbuffer_get_contiguous_space(bytes) < unread(self))
        sent = evbuffer_write(bytes, self->descriptor);
    else if (unread(self) && evbuffer_peek(bytes, -1, NULL, &piece, 1) > 0 &&
             (sent = send(self->descriptor, piece.iov_base, piece.iov_len, MSG_NOSIGNAL)) > 0)
        evbuffer_drain(bytes, (size_t)sent);
    return sent < 0 && is_transient() ? 0 : sent;
}

/* Sends what it can and enters the next state. Returns false if the connection is gone. */
static bool settle(connection *self, connection_state state, bool progressed)
{
    worker *owner = self->worker;
    if (self->session.output.failed) {
        drop(self, COUNT_REFUSED_MEMORY);
        return false;
    }
    ssize_t sent = flush(self);
    bool grew = unread(self) > self->unread_bytes;
    owner->unread_bytes += unread(self) - self->unread_bytes;
    self->unread_bytes = unread(self);
    if (sent < 0) {
        connection_close(self);
        return false;
    }
    if (grew && owner->unread_bytes > WORKER_UNREAD_MAX) {
        drop(self, COUNT_REFUSED_UNREAD);
        return false;
    }
    if (self->session.closing)
        state = unread(self) ? CONNECTION_WRITING : CONNECTION_LINGERING;
    if (state == CONNECTION_LINGERING)
        shutdown(self->descriptor, SHUT_WR);
    /* A parked request keeps its place in the queue until it is answered. */
    if (state != self->state || progressed || (sent > 0 && !self->session.batch.wanted))
        move_to_back(self, state);

    /* Reading is switched off only when input does come, which most short waits never see. */
    bool reads = self->reads || state == CONNECTION_READING || state == CONNECTION_LINGERING;
    if (set_watch(self->on_readable, &self->reads, reads) &&
        set_watch(self->on_writable, &self->writes, unread(self) || state == CONNECTION_WRITING))
        return true;
    drop(self, COUNT_REFUSED_MEMORY);
    return false;
}

static bool has_more_input(const connection *self)
{
    char byte;
    return recv(self->descriptor, &byte, 1, MSG_PEEK) > 0;
}

/* Answers what is left over, then `fresh`. It stops at UNREAD_MAX even if the client keeps up, so
 * that the others get their turn. Returns false if it has answered nothing, and is parked. */
static bool answer(connection *self, const char *fresh, size_t fresh_length)
{
    session *client = &self->session;
    const context *shared = client->context;
    bool held = evbuffer_get_length(self->input) > 0;
    client->output.failed |= held && evbuffer_add(self->input, fresh, fresh_length) != 0;
    const char *data = held ? (const char *)evbuffer_pullup(self->input, -1) : fresh;
    size_t length = !data ? 0 : held ? evbuffer_get_length(self->input) : fresh_length;
    client->output.failed |= !data;

    connection_state state = CONNECTION_READING;
    size_t done = 0;
    while (done < length && !client->closing && !client->output.failed) {
        if (unread(self) >= UNREAD_MAX) {
            state = CONNECTION_WRITING;
            break;
        }
        ssize_t used = session_answer(client, self->kind, data + done, length - done);
        if (used == ANSWER_PARKED)
            state = client->batch.wanted > SMALL_BATCH_MAX ? CONNECTION_PARKED_LARGE
                                                           : CONNECTION_PARKED;
        if (used <= 0)
            break;
        done += (size_t)used;
    }
    if (held)
        evbuffer_drain(self->input, done);
    else if (done < length)
        client->output.failed |= evbuffer_add(self->input, data + done, length - done) != 0;

    bool parked = client->batch.wanted > 0;
    if (!parked) {
        client->batch.since_ms = 0;
        client->batch.saw_change = false;
    }
    if (client->met_overload && state == CONNECTION_READING && !shared->stopping)
        state = CONNECTION_RESTING;
    client->met_overload = false;
    if (shared->stopping && done == length && !has_more_input(self))
        client->closing = true;
    return !settle(self, state, done > 0) || !parked || done > 0;
}

bool connection_resume(connection *self)
{
    return answer(self, "", 0);
}

static void receive(connection *self)
{
    char *scratch = self->worker->scratch;
    ssize_t got = recv(self->descriptor, scratch, sizeof self->worker->scratch, 0);
    if (got < 0 && is_transient())
        return;
    if (got > 0 && self->state == CONNECTION_READING) {
        answer(self, scratch, (size_t)got);
    } else if (got == 0 && unread(self)) { /* it has only ended its own half */
        self->session.closing = true;
        settle(self, CONNECTION_WRITING, false);
    } else if (got <= 0) {
        connection_close(self);
    }
}

void connection_serve(connection *self, short events)
{
    if (events & EV_WRITE && self->state == CONNECTION_WRITING)
        connection_resume(self);
    else if (events & EV_WRITE)
        settle(self, self->state, false);
    else if (self->state == CONNECTION_READING || self->state == CONNECTION_LINGERING)
        receive(self);
    else
        set_watch(self->on_readable, &self->reads, false);
}

void connection_wake(connection *self)
{
    settle(self, CONNECTION_READING, false);
}

void connection_expire(connection *self)
{
    if (self->state == CONNECTION_READING) {
        drop(self, COUNT_REFUSED_IDLE);
    } else if (self->state == CONNECTION_LINGERING) {
        connection_close(self);
    } else if (flush(self) > 0 || unread(self) == 0) {
        /* A slow reader: the socket is not called writable until a third of it is free. */
        move_to_back(self, CONNECTION_WRITING);
        connection_resume(self);
    } else {
        /* A reset, or the kernel would keep the replies that it holds for minutes. */
        setsockopt(self->descriptor, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
        drop(self, COUNT_REFUSED_UNREAD);
    }
}

void connection_press(connection *self)
{
    if (unread(self))
        move_to_back(self, CONNECTION_WRITING);
}

void connection_finish(connection *self)
{
    if (evbuffer_get_length(self->input) || has_more_input(self))
        return;
    self->session.closing = true;
    /* One that was just answered may be about to send again. */
    if (unread(self) || self->worker->context.now_ms - self->since_ms < LINGER_MS)
        settle(self, CONNECTION_WRITING, false);
    else
        connection_close(self);
}

void connection_open(worker *owner, int descriptor, protocol_kind kind, event_callback_fn on_socket)
{
    connection *self = malloc(sizeof *self);
    if (!self) {
        count_up(owner->context.counters, COUNT_REFUSED_MEMORY, 1);
        atomic_fetch_sub(&open_connections, 1);
        close(descriptor);
        return;
    }
    *self = (connection){
        .worker = owner,
        .since_ms = owner->context.now_ms,
        .descriptor = descriptor,
        .kind = kind,
        .on_readable = event_new(owner->base, descriptor, EV_READ | EV_PERSIST, on_socket, self),
        .on_writable = event_new(owner->base, descriptor, EV_WRITE | EV_PERSIST, on_socket, self),
        .input = evbuffer_new(),
        .session = {.context = &owner->context, .output.bytes = evbuffer_new()},
    };
    TAILQ_INSERT_TAIL(&owner->queues[CONNECTION_READING], self, link);
    if (!self->on_readable || !self->on_writable || !self->input || !self->session.output.bytes ||
        !set_watch(self->on_readable, &self->reads, true))
        drop(self, COUNT_REFUSED_MEMORY);
}
