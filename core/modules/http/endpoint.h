/* A server's host and port, and the addresses that its name was last seen to have.
 *
 * libcurl is never left to look a name up. Its resolver writes to descriptors that the program may
 * have reused, some versions wait for a hung look-up when they clean up, and it forgets an address
 * that cannot be looked up again after a chroot. */
#ifndef SLEET_HTTP_ENDPOINT_H
#define SLEET_HTTP_ENDPOINT_H

#include <stdbool.h>

enum { HTTP_HOST_MAX = 253, HTTP_ENDPOINT_SIZE = HTTP_HOST_MAX + sizeof ":65535" };

typedef struct http_lookup http_lookup;

typedef struct {
    char name[HTTP_ENDPOINT_SIZE]; /* host:port */
    http_lookup *known;            /* the last look-up that succeeded */
    http_lookup *pending;
} http_endpoint;

/* Reads host:port up to a ',', a '/' or the end, and moves `text` there. With a `usual_port`, the
 * port may be left out. Returns what is wrong, or NULL; it never quotes the text. */
const char *sleet_http_read_endpoint(const char **text, unsigned usual_port,
                                     char name[HTTP_ENDPOINT_SIZE]);

/* Starts a look-up on a thread of its own, unless one is running or the host is an address. */
void sleet_http_look_up(http_endpoint *endpoint);

/* False while the first look-up runs. Then either `*failure` is set, or `*addresses`: to an entry
 * for CURLOPT_RESOLVE, or NULL if none is needed. */
bool sleet_http_addresses(http_endpoint *endpoint, const char **addresses, const char **failure);

/* Does not wait for a look-up. */
void sleet_http_close_endpoint(http_endpoint *endpoint);

#endif
