#include "detour.h"

#include <stdio.h>

test_proxy *proxy;
sleet_store *store;

int connect_through_proxy(void **state)
{
    new_prefix(state);
    proxy = proxy_open(cluster_ports[0]);
    store = open_at((int[]){proxy_port(proxy)}, 1, WINDOW_MS);
    return 0;
}

int disconnect(void **state)
{
    (void)state;
    proxy_answer(proxy, NULL);
    proxy_set(proxy, PROXY_PASS);
    finish(store);
    proxy_close(proxy);
    return held_count();
}

const char *response(const char *head, const char *body)
{
    static char texts[32][512];
    static size_t used;
    char *text = texts[used++];
    snprintf(text, sizeof *texts, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n\r\n%s", head,
             strlen(body), body);
    return text;
}
