/* A faulty network between a client and one server, on loopback. It takes plain HTTP, or what
 * PostgreSQL or Redis speak without TLS. */
#ifndef TEST_PROXY_H
#define TEST_PROXY_H

#include <stddef.h>

typedef struct test_proxy test_proxy;

typedef enum {
    PROXY_PASS,
    PROXY_REFUSE,       /* nothing listens; for proxy_set only */
    PROXY_BLACK_HOLE,   /* the request vanishes, and its connection stays silent for ever */
    PROXY_LOSE_REPLY,   /* the server gets the request, and the connection closes */
    PROXY_SILENT_REPLY, /* the server gets the request, and the connection stays silent */
    PROXY_HOLD,         /* as a black hole, but proxy_deliver hands the server the request later */
    PROXY_ANSWER,       /* for proxy_trap_answer only */
    PROXY_SLOW          /* the reply takes PROXY_SLOW_MS */
} proxy_fault;

enum { PROXY_SLOW_MS = 800 };

test_proxy *proxy_open(int server_port);
void proxy_close(test_proxy *proxy);
int proxy_port(const test_proxy *proxy);

/* For every request from now on. */
void proxy_set(test_proxy *proxy, proxy_fault fault);

/* For the next request that holds `text`, once. */
void proxy_trap(test_proxy *proxy, const char *text, proxy_fault fault);

/* From the next request that holds `text` on: that one gets `first`, all later ones `rest`. */
void proxy_trap_then(test_proxy *proxy, const char *text, proxy_fault first, proxy_fault rest);

/* Answers every request with this HTTP response, which is not copied. NULL ends that. */
void proxy_answer(test_proxy *proxy, const char *response);

/* The same for the next request that holds `text`, once. */
void proxy_trap_answer(test_proxy *proxy, const char *text, const char *response);

/* Hands the server the held request, and waits until it has answered. */
void proxy_deliver(test_proxy *proxy);

int proxy_requests(test_proxy *proxy);
int proxy_faults(test_proxy *proxy);

#endif
