#include "proxy.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cluster.h"

enum { MESSAGE_MAX = 1 << 20, POLL_MS = 20 };

struct test_proxy {
    int server_port, port, listener;
    pthread_t acceptor;
    atomic_bool closing;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t connection_ended;
    int connections, requests, faults;
    bool has_ended;
    pthread_t last_ended; /* each thread joins the one that ended before it */
    proxy_fault fault, trap_first, trap_rest;
    const char *trap_text, *trap_answer, *answer;
    char *held;
    size_t held_length;
    int held_socket; /* a database's request must go down the connection that has logged in */
};

typedef struct {
    test_proxy *proxy;
    int socket;
    char request[MESSAGE_MAX];
    char reply[MESSAGE_MAX];
} connection;

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Appends to a string. False once the peer or the proxy has closed. */
static bool receive(test_proxy *proxy, int socket, char *text)
{
    while (poll(&(struct pollfd){socket, POLLIN, 0}, 1, POLL_MS) <= 0)
        if (proxy->closing)
            return false;
    size_t length = strlen(text);
    ssize_t got = recv(socket, text + length, MESSAGE_MAX - 1 - length, 0);
    if (got > 0)
        text[length + (size_t)got] = '\0';
    return got > 0;
}

static bool is_whole(const char *message)
{
    const char *body = strstr(message, "\r\n\r\n");
    const char *length = strstr(message, "Content-Length:");
    if (body && strncmp(message, "GET ", strlen("GET ")) == 0)
        return true;
    if (!body || !length)
        return body && strstr(body, "\r\n0\r\n") && strstr(strstr(body, "\r\n0\r\n"), "\r\n\r\n");
    return strlen(body + 4) >= strtoul(length + strlen("Content-Length:"), NULL, 10);
}

static bool receive_message(test_proxy *proxy, int socket, char *message)
{
    *message = '\0';
    while (!is_whole(message))
        if (!receive(proxy, socket, message))
            return false;
    return true;
}

static bool send_text(int socket, const char *text)
{
    return send(socket, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text);
}

/* False once the proxy has closed. */
static bool await(test_proxy *proxy, CURL *upstream, short event)
{
    curl_socket_t socket = CURL_SOCKET_BAD;
    curl_easy_getinfo(upstream, CURLINFO_ACTIVESOCKET, &socket);
    poll(&(struct pollfd){socket, event, 0}, 1, POLL_MS);
    return !proxy->closing;
}

static bool converse(test_proxy *proxy, CURL *upstream, const char *request, char *reply)
{
    for (size_t sent = 0; *request; request += sent) {
        CURLcode code = curl_easy_send(upstream, request, strlen(request), &sent);
        if (code != CURLE_OK && (code != CURLE_AGAIN || !await(proxy, upstream, POLLOUT)))
            return false;
    }
    *reply = '\0';
    for (size_t length = 0, got = 0; !is_whole(reply); reply[length += got] = '\0') {
        CURLcode code = curl_easy_recv(upstream, reply + length, MESSAGE_MAX - 1 - length, &got);
        if (code == CURLE_OK ? got == 0 : code != CURLE_AGAIN || !await(proxy, upstream, POLLIN))
            return false;
    }
    return true;
}

/* libcurl only makes the connection, with TLS if the server speaks that. */
static bool ask_server(test_proxy *proxy, const char *request, char *reply)
{
    char url[64];
    snprintf(url, sizeof url, "%s://127.0.0.1:%d", cluster_ca ? "https" : "http",
             proxy->server_port);
    CURL *upstream = curl_easy_init();
    curl_easy_setopt(upstream, CURLOPT_URL, url);
    curl_easy_setopt(upstream, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(upstream, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(upstream, CURLOPT_PROXY, "");
    curl_easy_setopt(upstream, CURLOPT_SSL_ENABLE_ALPN, 0L);
    curl_easy_setopt(upstream, CURLOPT_CAINFO, cluster_ca);
    bool answered =
        curl_easy_perform(upstream) == CURLE_OK && converse(proxy, upstream, request, reply);
    curl_easy_cleanup(upstream);
    return answered;
}

static proxy_fault choose_fault(test_proxy *proxy, const char *request, const char **answer)
{
    pthread_mutex_lock(&proxy->lock);
    proxy_fault fault = proxy->fault;
    if (proxy->trap_text && strstr(request, proxy->trap_text)) {
        fault = proxy->trap_first;
        proxy->fault = proxy->trap_rest;
        proxy->trap_text = NULL;
    }
    if (fault == PROXY_HOLD && !proxy->held)
        proxy->held = strdup(request);
    proxy->requests++;
    proxy->faults += fault != PROXY_PASS;
    *answer = fault == PROXY_ANSWER ? proxy->trap_answer : proxy->answer;
    pthread_mutex_unlock(&proxy->lock);
    return fault;
}

/* False if the connection is to close. */
static bool serve_request(connection *client)
{
    test_proxy *proxy = client->proxy;
    const char *answer;
    proxy_fault fault = choose_fault(proxy, client->request, &answer);
    if (answer)
        return send_text(client->socket, answer);
    if (fault == PROXY_REFUSE)
        return false;
    bool arrives = fault != PROXY_BLACK_HOLE && fault != PROXY_HOLD;
    if ((arrives && !ask_server(proxy, client->request, client->reply)) ||
        fault == PROXY_LOSE_REPLY)
        return false;
    if (fault == PROXY_SLOW)
        test_sleep_ms(PROXY_SLOW_MS);
    if (fault == PROXY_PASS || fault == PROXY_SLOW)
        return send_text(client->socket, client->reply);
    while (receive_message(proxy, client->socket, client->request))
        continue;
    return false;
}

static bool send_and_await_reply(int socket, const char *bytes, size_t length)
{
    char first;
    return send(socket, bytes, length, MSG_NOSIGNAL) > 0 && recv(socket, &first, 1, MSG_PEEK) > 0;
}

/* A database's client sends each request in one piece. False if the connection is to close. */
static bool relay_request(connection *client, int server)
{
    test_proxy *proxy = client->proxy;
    ssize_t got = recv(client->socket, client->request, MESSAGE_MAX - 1, 0);
    if (got <= 0)
        return false;
    char *text = client->reply;
    for (ssize_t i = 0; i < got; i++)
        text[i] = (char)(client->request[i] ? client->request[i] : ' ');
    text[got] = '\0';
    const char *answer;
    proxy_fault fault = choose_fault(proxy, text, &answer);
    pthread_mutex_lock(&proxy->lock);
    if (fault == PROXY_HOLD && !proxy->held_length) {
        memcpy(proxy->held, client->request, proxy->held_length = (size_t)got);
        proxy->held_socket = dup(server);
    }
    pthread_mutex_unlock(&proxy->lock);
    if (fault == PROXY_PASS || fault == PROXY_SLOW) {
        test_sleep_ms(fault == PROXY_SLOW ? PROXY_SLOW_MS : 0);
        return send(server, client->request, (size_t)got, MSG_NOSIGNAL) == got;
    }
    if (fault == PROXY_LOSE_REPLY || fault == PROXY_SILENT_REPLY)
        send_and_await_reply(server, client->request, (size_t)got);
    while (fault != PROXY_LOSE_REPLY && fault != PROXY_REFUSE &&
           receive(proxy, client->socket, text))
        continue;
    return false;
}

static void relay(connection *client)
{
    struct sockaddr_in place = loopback(client->proxy->server_port);
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool open = connect(server, (struct sockaddr *)&place, sizeof place) == 0;
    while (open && !client->proxy->closing) {
        struct pollfd ends[] = {{client->socket, POLLIN, 0}, {server, POLLIN, 0}};
        poll(ends, 2, POLL_MS);
        ssize_t got = ends[1].revents ? recv(server, client->reply, MESSAGE_MAX, 0) : 0;
        if (ends[1].revents)
            open = got > 0 && send(client->socket, client->reply, (size_t)got, MSG_NOSIGNAL) == got;
        else if (ends[0].revents)
            open = relay_request(client, server);
    }
    close(server);
}

/* None may outlive the proxy: a fork that meets an exiting thread copies a sanitizer's lock held.
 */
static void end_connection(test_proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    if (proxy->has_ended)
        pthread_join(proxy->last_ended, NULL);
    proxy->has_ended = true;
    proxy->last_ended = pthread_self();
    proxy->connections--;
    pthread_cond_signal(&proxy->connection_ended);
    pthread_mutex_unlock(&proxy->lock);
}

static void *serve(void *argument)
{
    connection *client = argument;
    test_proxy *proxy = client->proxy;
    if (tested_storage->forgets) /* it is a database */
        relay(client);
    else
        while (receive_message(proxy, client->socket, client->request) && serve_request(client))
            continue;
    close(client->socket);
    free(client);
    end_connection(proxy);
    return NULL;
}

static void *accept_connections(void *argument)
{
    test_proxy *proxy = argument;
    while (!proxy->closing) {
        poll(&(struct pollfd){proxy->listener, POLLIN, 0}, 1, POLL_MS);
        int socket = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0) {
            test_sleep_ms(1);
            continue;
        }
        connection *client = malloc(sizeof *client);
        if (!client)
            abort();
        client->proxy = proxy;
        client->socket = socket;
        pthread_mutex_lock(&proxy->lock);
        proxy->connections++;
        pthread_mutex_unlock(&proxy->lock);
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, client) != 0)
            abort();
    }
    return NULL;
}

/* A port that the kernel chose would be given up whenever the socket stops listening. */
static void bind_own_port(test_proxy *proxy)
{
    static uint64_t seed;
    seed = seed ? seed : (uint64_t)getpid();
    for (int i = 0; i < 1000; i++) {
        proxy->port = 10000 + (int)(test_random(&seed) % 10000);
        struct sockaddr_in place = loopback(proxy->port);
        if (bind(proxy->listener, (struct sockaddr *)&place, sizeof place) == 0)
            return;
    }
    fail_msg("no free port");
}

test_proxy *proxy_open(int server_port)
{
    test_proxy *proxy = calloc(1, sizeof *proxy);
    if (!proxy)
        abort();
    assert_int_equal(curl_global_init(CURL_GLOBAL_DEFAULT), CURLE_OK);
    proxy->server_port = server_port;
    pthread_mutex_init(&proxy->lock, NULL);
    pthread_cond_init(&proxy->connection_ended, NULL);
    proxy->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bind_own_port(proxy);
    /* To listen again beside our own old connections. Set after bind, which must not share. */
    setsockopt(proxy->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    assert_int_equal(listen(proxy->listener, SOMAXCONN), 0);
    assert_int_equal(pthread_create(&proxy->acceptor, NULL, accept_connections, proxy), 0);
    return proxy;
}

void proxy_close(test_proxy *proxy)
{
    proxy->closing = true;
    pthread_join(proxy->acceptor, NULL);
    pthread_mutex_lock(&proxy->lock);
    while (proxy->connections > 0)
        pthread_cond_wait(&proxy->connection_ended, &proxy->lock);
    pthread_mutex_unlock(&proxy->lock);
    if (proxy->has_ended)
        pthread_join(proxy->last_ended, NULL);
    close(proxy->listener);
    free(proxy->held);
    free(proxy);
}

int proxy_port(const test_proxy *proxy)
{
    return proxy->port;
}

void proxy_set(test_proxy *proxy, proxy_fault fault)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->fault = fault;
    pthread_mutex_unlock(&proxy->lock);
    if (fault == PROXY_REFUSE)
        shutdown(proxy->listener, SHUT_RDWR);
    else
        assert_int_equal(listen(proxy->listener, SOMAXCONN), 0);
}

void proxy_trap_then(test_proxy *proxy, const char *text, proxy_fault first, proxy_fault rest)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->trap_text = text;
    proxy->trap_first = first;
    proxy->trap_rest = rest;
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_trap(test_proxy *proxy, const char *text, proxy_fault fault)
{
    proxy_trap_then(proxy, text, fault, PROXY_PASS);
}

void proxy_answer(test_proxy *proxy, const char *response)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->answer = response;
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_trap_answer(test_proxy *proxy, const char *text, const char *response)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->trap_answer = response;
    pthread_mutex_unlock(&proxy->lock);
    proxy_trap(proxy, text, PROXY_ANSWER);
}

void proxy_deliver(test_proxy *proxy)
{
    static char reply[MESSAGE_MAX];
    pthread_mutex_lock(&proxy->lock);
    char *request = proxy->held;
    size_t length = proxy->held_length;
    int socket = proxy->held_socket;
    proxy->held = NULL;
    proxy->held_length = 0;
    pthread_mutex_unlock(&proxy->lock);
    bool delivered = request && (length ? send_and_await_reply(socket, request, length)
                                        : ask_server(proxy, request, reply));
    if (length)
        close(socket);
    free(request);
    assert_true(delivered);
}

static int read_count(test_proxy *proxy, const int *count)
{
    pthread_mutex_lock(&proxy->lock);
    int value = *count;
    pthread_mutex_unlock(&proxy->lock);
    return value;
}

int proxy_requests(test_proxy *proxy)
{
    return read_count(proxy, &proxy->requests);
}

int proxy_faults(test_proxy *proxy)
{
    return read_count(proxy, &proxy->faults);
}
