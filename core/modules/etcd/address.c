#include "address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define DIGITS "0123456789"
#define NAME_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-"

/* The length of the name, IPv4 address or [IPv6 address] at `text`; 0 if there is none. */
static size_t host_length(const char *text)
{
    if (*text != '[')
        return strspn(text, NAME_LETTERS);
    char inside[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(text + 1, "]");
    if (!text[1 + length] || length >= sizeof inside)
        return 0;
    memcpy(inside, text + 1, length);
    struct in6_addr parsed;
    return inet_pton(AF_INET6, inside, &parsed) == 1 ? length + 2 : 0;
}

/* These return what is wrong, or NULL. None quotes the address: a wrong one may hold a password. */

static const char *read_endpoint(const char **text, etcd_address *address)
{
    if (address->endpoint_count == ETCD_ENDPOINTS_MAX)
        return "it has more than 16 endpoints";
    size_t host = host_length(*text);
    if (host == 0 || host > ETCD_HOST_MAX)
        return "each host is a name, an IPv4 address, or an IPv6 address in brackets";

    const char *port = *text + host + ((*text)[host] == ':');
    size_t digits = strspn(port, DIGITS);
    unsigned long number = digits >= 1 && digits <= 5 ? strtoul(port, NULL, 10) : 0;
    if (port[-1] != ':' || number == 0 || number > 65535 || !strchr(",/", port[digits]))
        return "each host needs a port from 1 to 65535 (etcd's usual one is 2379)";

    snprintf(address->endpoints[address->endpoint_count++], sizeof *address->endpoints, "%.*s:%lu",
             (int)host, *text, number);
    *text = port + digits;
    return NULL;
}

/* Two spellings of one prefix would be two registries, so only a last slash is forgiven. */
static const char *read_prefix(const char *text, etcd_address *address)
{
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '/')
        length--;
    if (length == 0)
        return "it needs a prefix, such as /sleet";
    if (length > ETCD_PREFIX_MAX)
        return "the prefix is longer than 200 bytes";
    if (text[strspn(text, NAME_LETTERS "/")] || strstr(text, "//"))
        return "the prefix takes letters, digits, '.', '_', '-' and single slashes";
    memcpy(address->prefix, text, length);
    return NULL;
}

static const char *read_address(const char *text, etcd_address *address)
{
    address->tls = strncmp(text, "etcds://", strlen("etcds://")) == 0;
    if (!address->tls && strncmp(text, "etcd://", strlen("etcd://")) != 0)
        return "it must start with etcd:// or etcds://";
    if (strchr(text, '@'))
        return "it takes no user or password; use etcd_user and etcd_password_file";

    text = strchr(text, '/') + 1;
    do {
        text++;
        const char *fault = read_endpoint(&text, address);
        if (fault)
            return fault;
    } while (*text == ',');
    return read_prefix(text, address);
}

int sleet_etcd_parse_address(const char *text, etcd_address *address, sleet_error *error)
{
    memset(address, 0, sizeof *address);
    const char *fault = read_address(text, address);
    if (fault)
        return sleet_fail(error, SLEET_EINVAL,
                          "registry is not of the form etcd://host:port[,host:port...]/prefix: %s",
                          fault);
    return 0;
}
