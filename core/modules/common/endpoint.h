/* A server's host and port, and the addresses that its name was last seen to have.
 *
 * A client library is never left to look a name up. libpq would wait for the answer. libcurl's
 * resolver writes to descriptors that the program may have reused, and some versions wait for a
 * hung look-up when they clean up. Both forget an address that cannot be looked up again after a
 * chroot. */
#ifndef SLEET_ENDPOINT_H
#define SLEET_ENDPOINT_H

#include <stdbool.h>

enum { SLEET_HOST_MAX = 253, SLEET_ENDPOINT_SIZE = SLEET_HOST_MAX + sizeof ":65535" };

typedef struct sleet_lookup sleet_lookup;

typedef struct {
    char name[SLEET_ENDPOINT_SIZE]; /* host:port. A path, or nothing, is a Unix socket's host */
    sleet_lookup *known;            /* the last look-up that succeeded */
    sleet_lookup *pending;
} sleet_endpoint;

/* Reads host:port up to a ',', a '/' or the end, and moves `text` there. With a `usual_port`, the
 * port may be left out. Returns what is wrong, or NULL; it never quotes the text. */
const char *sleet_endpoint_read(const char **text, unsigned usual_port,
                                char name[SLEET_ENDPOINT_SIZE]);

/* Starts a look-up on a thread of its own, unless one is running or the host is an address. */
void sleet_endpoint_look_up(sleet_endpoint *endpoint);

/* False while the first look-up runs. Then either `*failure` is set, or `*addresses`: to an entry
 * for CURLOPT_RESOLVE, or NULL if none is needed. */
bool sleet_endpoint_addresses(sleet_endpoint *endpoint, const char **addresses,
                              const char **failure);

/* One of those addresses, without brackets; false past the last. */
bool sleet_endpoint_address(const sleet_endpoint *endpoint, unsigned index,
                            char address[SLEET_ENDPOINT_SIZE]);

/* Does not wait for a look-up. */
void sleet_endpoint_close(sleet_endpoint *endpoint);

#endif
