/* Where to listen: HOST:PORT, [IPv6]:PORT or unix:PATH. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

enum { ADDRESS_TEXT_SIZE = 280, ENDPOINTS_MAX = 8 };

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
    socklen_t length;
} endpoint;

/* All zeros is nowhere. A host's name may stand for several endpoints. */
typedef struct {
    char text[ADDRESS_TEXT_SIZE];
    endpoint endpoints[ENDPOINTS_MAX];
    int count;
} server_address;

/* Returns what is wrong, or NULL. */
const char *address_resolve(server_address *address, const char *text);

/* True if no other host can reach it. */
bool address_is_local(const server_address *address);

void endpoint_spell(const endpoint *point, char text[ADDRESS_TEXT_SIZE]);

#endif
