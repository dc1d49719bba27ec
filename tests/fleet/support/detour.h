/* Tests of one store that reaches its server through a proxy. */
#ifndef TEST_DETOUR_H
#define TEST_DETOUR_H

#include "proxy.h"
#include "stores.h"

/* A silent attempt is joined by another after a tenth of it. */
enum { WINDOW_MS = 6000 };

extern test_proxy *proxy;
extern sleet_store *store;

int connect_through_proxy(void **state);

/* Fails if the test has left a machine ID held. */
int disconnect(void **state);

#define NETWORK_TEST(name) TEST_WITH(name, connect_through_proxy, disconnect)

/* For proxy_answer. `head` follows "HTTP/1.1 ". */
const char *response(const char *head, const char *body);

#endif
