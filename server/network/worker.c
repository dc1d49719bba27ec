#include "network/network.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SWEEP_MS = 100,
    EXPIRE_MS = 10,
    RETRY_SOON_NS = 100 * 1000, /* a full tick ends within a millisecond */
    RETRY_LATER_NS = 2000 * 1000,
    LONG_WAIT_MS = 10,
    WAKES_PER_SWEEP = 500,
};

typedef struct {
    int descriptor;
    protocol_kind kind;
} arrival;

/* When a parked request of any worker last began to wait alone, or got IDs. Were it each worker's
 * own, one that had lost a few ticks to the others would retry seldom, and so lose them all. */
static _Atomic int64_t flowing_ms;

static bool has_parked(const worker *self)
{
    return !TAILQ_EMPTY(&self->queues[CONNECTION_PARKED]) ||
           !TAILQ_EMPTY(&self->queues[CONNECTION_PARKED_LARGE]);
}

/* Every callback of the loop runs between this and worker_leave. */
static void worker_enter(worker *self)
{
    self->context.service = service_enter();
    self->context.now_ms = monotonic_ms();
    self->context.others_wait = self->had_parked = has_parked(self);
}

static bool has_connections(const worker *self)
{
    for (connection_state state = 0; state < CONNECTION_STATES; state++)
        if (!TAILQ_EMPTY(&self->queues[state]))
            return true;
    return false;
}

/* Visits those that are in the queue now. A visit may move or free its own connection. */
static void visit_queue(worker *self, connection_state state, void (*visit)(connection *))
{
    const connection *last = TAILQ_LAST(&self->queues[state], connection_queue);
    for (connection *each = TAILQ_FIRST(&self->queues[state]), *next; each; each = next) {
        next = each == last ? NULL : TAILQ_NEXT(each, link);
        visit(each);
    }
}

static void resume_if_due(connection *parked)
{
    if (parked->session.batch.deadline_ms <= parked->worker->context.now_ms)
        connection_resume(parked);
}

/* First come, first served: under overload, requests that took turns would all run out of time
 * half done. Returns false if the IDs have run out. */
static bool serve_queue(worker *self, bool large)
{
    struct connection_queue *queue =
        &self->queues[large ? CONNECTION_PARKED_LARGE : CONNECTION_PARKED];
    int64_t highest_before = self->context.highest_id;
    while (!TAILQ_EMPTY(queue) && connection_resume(TAILQ_FIRST(queue)))
        continue;
    if (self->context.highest_id != highest_before) {
        self->large_first = !large;
        atomic_store_explicit(&flowing_ms, self->context.now_ms, memory_order_relaxed);
    }
    return TAILQ_EMPTY(queue);
}

/* The two queues take turns, so a large request delays a small one by a tick and not by its whole
 * length. */
static void serve_parked(worker *self)
{
    bool large = self->large_first;
    self->served_ms = self->context.now_ms;
    self->context.others_wait = false;
    if (serve_queue(self, large))
        serve_queue(self, !large);
    if (self->context.now_ms - self->expired_ms >= EXPIRE_MS) {
        self->expired_ms = self->context.now_ms;
        visit_queue(self, CONNECTION_PARKED, resume_if_due);
        visit_queue(self, CONNECTION_PARKED_LARGE, resume_if_due);
    }
}

static void arm_retry(worker *self)
{
    bool lasting = self->context.now_ms - atomic_load_explicit(&flowing_ms, memory_order_relaxed) >
                   LONG_WAIT_MS;
    struct itimerspec once = {.it_value.tv_nsec = lasting ? RETRY_LATER_NS : RETRY_SOON_NS};
    self->retry_armed = timerfd_settime(self->retry_timer, 0, &once, NULL) == 0;
}

static void worker_leave(worker *self)
{
    if (has_parked(self) && !self->had_parked)
        atomic_store_explicit(&flowing_ms, self->context.now_ms, memory_order_relaxed);
    /* A tick's IDs are gone when it ends, and with thousands of busy connections the timer's turn
     * comes only once in many ticks. */
    if (has_parked(self) && self->context.now_ms != self->served_ms)
        serve_parked(self);
    service_leave(self->number, self->context.highest_id);
    if (has_parked(self) && !self->retry_armed)
        arm_retry(self);
    if (self->context.stopping && !has_connections(self))
        event_base_loopbreak(self->base);
}

static void on_retry(evutil_socket_t timer, short events, void *argument)
{
    (void)events;
    worker *self = argument;
    uint64_t expirations;
    if (read(timer, &expirations, sizeof expirations) < 0)
        return;
    self->retry_armed = false;
    worker_enter(self);
    serve_parked(self);
    worker_leave(self);
}

static void expire_queue(worker *self, connection_state state, int64_t limit_ms)
{
    for (connection *each = TAILQ_FIRST(&self->queues[state]), *next;
         each && self->context.now_ms - each->since_ms > limit_ms; each = next) {
        next = TAILQ_NEXT(each, link);
        connection_expire(each);
    }
}

/* Clients that ask again as soon as they are refused would otherwise take all of the worker's time.
 */
static void wake_some(worker *self)
{
    struct connection_queue *resting = &self->queues[CONNECTION_RESTING];
    for (int i = 0; i < WAKES_PER_SWEEP && !TAILQ_EMPTY(resting); i++)
        connection_wake(TAILQ_FIRST(resting));
}

static void on_sweep(evutil_socket_t none, short events, void *argument)
{
    (void)none, (void)events;
    worker *self = argument;
    worker_enter(self);
    wake_some(self);
    expire_queue(self, CONNECTION_READING, self->context.service->config.idle_timeout_ms);
    if (self->unread_bytes > WORKER_UNREAD_MAX / 2)
        visit_queue(self, CONNECTION_READING, connection_press);
    expire_queue(self, CONNECTION_WRITING, UNREAD_PATIENCE_MS);
    expire_queue(self, CONNECTION_LINGERING, LINGER_MS);
    if (self->context.stopping && self->context.now_ms > self->stop_by_ms)
        for (connection_state state = 0; state < CONNECTION_STATES; state++)
            visit_queue(self, state, connection_close);
    worker_leave(self);
}

static void begin_to_stop(worker *self)
{
    event_del(self->on_inbox);
    self->context.stopping = true;
    self->stop_by_ms = self->context.now_ms + LINGER_MS +
                       session_change_patience_ms(&self->context.service->config);
    visit_queue(self, CONNECTION_RESTING, connection_wake);
    visit_queue(self, CONNECTION_READING, connection_finish);
}

static void on_socket(evutil_socket_t descriptor, short events, void *argument)
{
    (void)descriptor;
    connection *client = argument;
    worker *self = client->worker;
    worker_enter(self);
    connection_serve(client, events);
    worker_leave(self);
}

static void on_inbox(evutil_socket_t inbox, short events, void *argument)
{
    (void)events;
    worker *self = argument;
    arrival arrivals[64];
    ssize_t got = read(inbox, arrivals, sizeof arrivals);
    worker_enter(self);
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *arrivals; i++)
        connection_open(self, arrivals[i].descriptor, arrivals[i].kind, on_socket);
    if (got == 0)
        begin_to_stop(self);
    worker_leave(self);
}

static void *run(void *argument)
{
    worker *self = argument;
    char name[16];
    snprintf(name, sizeof name, "worker-%d", self->number % WORKERS_MAX);
    pthread_setname_np(pthread_self(), name);
    service_join();
    event_base_dispatch(self->base);
    service_quit();
    return NULL;
}

static struct event *watch(worker *self, int descriptor, event_callback_fn callback,
                           const struct timeval *period)
{
    struct event *event = event_new(self->base, descriptor,
                                    period ? EV_PERSIST : EV_READ | EV_PERSIST, callback, self);
    if (event && event_add(event, period) != 0) {
        event_free(event);
        return NULL;
    }
    return event;
}

static bool prepare(worker *self)
{
    return (self->context.body.bytes = evbuffer_new()) && (self->base = event_base_new()) &&
           pipe2(self->inbox, O_CLOEXEC) == 0 &&
           (self->retry_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
           (self->on_inbox = watch(self, self->inbox[0], on_inbox, NULL)) &&
           (self->on_retry = watch(self, self->retry_timer, on_retry, NULL)) &&
           (self->on_sweep = watch(self, -1, on_sweep, &(struct timeval){0, SWEEP_MS * 1000}));
}

static void discard(worker *self)
{
    struct event *events[] = {self->on_inbox, self->on_retry, self->on_sweep};
    int descriptors[] = {self->inbox[0], self->inbox[1], self->retry_timer};
    for (int i = 0; i < 3; i++)
        if (events[i])
            event_free(events[i]);
    for (int i = 0; i < 3; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    if (self->base)
        event_base_free(self->base);
    if (self->context.body.bytes)
        evbuffer_free(self->context.body.bytes);
    free(self);
}

worker *worker_start(int number)
{
    worker *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->number = number;
    self->inbox[0] = self->inbox[1] = self->retry_timer = -1;
    self->context.counters = &counter_sets[number];
    for (connection_state state = 0; state < CONNECTION_STATES; state++)
        TAILQ_INIT(&self->queues[state]);
    int cause = prepare(self) ? pthread_create(&self->thread, NULL, run, self) : errno;
    if (cause == 0 && self->on_sweep)
        return self;
    discard(self);
    errno = cause;
    return NULL;
}

void worker_adopt(worker *self, int descriptor, protocol_kind kind)
{
    arrival fresh = {descriptor, kind};
    atomic_fetch_add(&open_connections, 1);
    if (write(self->inbox[1], &fresh, sizeof fresh) == sizeof fresh)
        return;
    close(descriptor);
    atomic_fetch_sub(&open_connections, 1);
}

void worker_stop(worker *self)
{
    close(self->inbox[1]);
    self->inbox[1] = -1;
}

void worker_join(worker *self)
{
    pthread_join(self->thread, NULL);
    discard(self);
}
