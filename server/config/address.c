#include "config/config.h"

#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECTED "expected HOST:PORT, [IPv6]:PORT or unix:PATH, such as 127.0.0.1:7070"

static const char *resolve_path(server_address *address, const char *path)
{
    endpoint *point = &address->endpoints[address->count++];
    if (!*path || strlen(path) >= sizeof point->local.sun_path)
        return "expected a path of 1 to 107 bytes";
    point->local.sun_family = AF_UNIX;
    memcpy(point->local.sun_path, path, strlen(path));
    point->length = sizeof point->local;
    return NULL;
}

static void add_once(server_address *address, const struct addrinfo *found)
{
    for (int i = 0; i < address->count; i++)
        if (memcmp(&address->endpoints[i].any, found->ai_addr, found->ai_addrlen) == 0)
            return;
    endpoint *point = &address->endpoints[address->count++];
    memcpy(point, found->ai_addr, found->ai_addrlen);
    point->length = found->ai_addrlen;
}

static const char *resolve_host(server_address *address, char *host)
{
    char *colon = strrchr(host, ':');
    if (!colon || colon == host || strchr(host, '/'))
        return EXPECTED;
    const char *port = colon + 1;
    /* getaddrinfo would take 70000 for 4464. */
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX)
        return "expected a port from 0 to 65535";
    *colon = '\0';
    if (*host == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        host++;
    } else if (strchr(host, ':')) {
        return EXPECTED;
    }

    struct addrinfo *list, hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int status = getaddrinfo(host, port, &hints, &list);
    if (status != 0)
        return gai_strerror(status);
    for (struct addrinfo *found = list; found && address->count < ENDPOINTS_MAX;
         found = found->ai_next)
        add_once(address, found);
    freeaddrinfo(list);
    return NULL;
}

const char *address_resolve(server_address *address, const char *text)
{
    char copy[ADDRESS_TEXT_SIZE];
    memset(address, 0, sizeof *address);
    if (strlen(text) >= sizeof copy)
        return EXPECTED;
    memcpy(address->text, text, strlen(text));
    memcpy(copy, address->text, sizeof copy);
    return strncmp(text, "unix:", 5) == 0 ? resolve_path(address, text + 5)
                                          : resolve_host(address, copy);
}

bool address_is_local(const server_address *address)
{
    for (const endpoint *point = address->endpoints; point < address->endpoints + address->count;
         point++) {
        if (point->any.sa_family == AF_INET &&
            ntohl(point->ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
            return false;
        if (point->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(&point->ipv6.sin6_addr))
            return false;
    }
    return true;
}

void endpoint_spell(const endpoint *point, char text[ADDRESS_TEXT_SIZE])
{
    if (point->any.sa_family == AF_UNIX) {
        snprintf(text, ADDRESS_TEXT_SIZE, "unix:%s", point->local.sun_path);
        return;
    }
    char host[128] = "", port[8] = "";
    getnameinfo(&point->any, point->length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, ADDRESS_TEXT_SIZE, point->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
             port);
}
