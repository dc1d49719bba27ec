#include "endpoint.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-"

enum { ADDRESSES_MAX = 8, LOOKUP_STACK_SIZE = 512 * 1024 };

struct sleet_lookup {
    atomic_bool left; /* by the thread or by the endpoint; the second to leave frees it */
    int failure;
    char host[SLEET_ENDPOINT_SIZE];
    char entry[SLEET_ENDPOINT_SIZE + ADDRESSES_MAX * (INET6_ADDRSTRLEN + sizeof "[],")];
};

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

const char *sleet_endpoint_read(const char **text, unsigned usual_port,
                                char name[SLEET_ENDPOINT_SIZE])
{
    size_t host = host_length(*text);
    if (host == 0 || host > SLEET_HOST_MAX)
        return "each host is a name, an IPv4 address, or an IPv6 address in brackets";

    const char *end = *text + host;
    unsigned long port = usual_port;
    if (*end == ':') {
        size_t digits = strspn(++end, DIGITS);
        port = digits >= 1 && digits <= 5 ? strtoul(end, NULL, 10) : 0;
        end += digits;
    }
    if (port == 0 || port > 65535 || !strchr(",/", *end))
        return "each host needs a port from 1 to 65535";
    snprintf(name, SLEET_ENDPOINT_SIZE, "%.*s:%lu", (int)host, *text, port);
    *text = end;
    return NULL;
}

static void host_of(const sleet_endpoint *endpoint, char host[SLEET_ENDPOINT_SIZE])
{
    int length = (int)(strrchr(endpoint->name, ':') - endpoint->name);
    snprintf(host, SLEET_ENDPOINT_SIZE, "%.*s", length, endpoint->name);
}

static bool is_address(const sleet_endpoint *endpoint)
{
    char host[SLEET_ENDPOINT_SIZE];
    host_of(endpoint, host);
    struct in_addr parsed;
    return !*host || strchr("[/@", *host) || inet_pton(AF_INET, host, &parsed) == 1;
}

static void leave(sleet_lookup *lookup)
{
    if (atomic_exchange(&lookup->left, true))
        free(lookup);
}

static void *run_lookup(void *argument)
{
    sleet_lookup *lookup = argument;
    struct addrinfo *found = NULL;
    lookup->failure =
        getaddrinfo(lookup->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    char *end = strchr(lookup->entry, '\0');
    int count = 0;
    for (const struct addrinfo *next = found; next && count < ADDRESSES_MAX; next = next->ai_next) {
        char address[INET6_ADDRSTRLEN];
        if (getnameinfo(next->ai_addr, next->ai_addrlen, address, sizeof address, NULL, 0,
                        NI_NUMERICHOST) == 0)
            end += sprintf(end, next->ai_family == AF_INET6 ? "%c[%s]" : "%c%s",
                           count++ ? ',' : ':', address);
    }
    if (found)
        freeaddrinfo(found);
    if (count == 0 && !lookup->failure)
        lookup->failure = EAI_NONAME;
    leave(lookup);
    return NULL;
}

static bool start_thread(sleet_lookup *lookup)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, LOOKUP_STACK_SIZE);
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &former);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, run_lookup, lookup) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

/* Returns why a look-up that has ended failed, or 0. */
static int collect(sleet_endpoint *endpoint)
{
    sleet_lookup *ended = endpoint->pending;
    if (!ended || !ended->left)
        return 0;
    int failure = ended->failure;
    endpoint->pending = NULL;
    free(failure ? ended : endpoint->known);
    if (!failure)
        endpoint->known = ended;
    return failure;
}

void sleet_endpoint_look_up(sleet_endpoint *endpoint)
{
    collect(endpoint);
    if (endpoint->pending || is_address(endpoint))
        return;
    sleet_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return;
    host_of(endpoint, lookup->host);
    memcpy(lookup->entry, endpoint->name, sizeof endpoint->name);
    if (start_thread(lookup))
        endpoint->pending = lookup;
    else
        free(lookup);
}

bool sleet_endpoint_addresses(sleet_endpoint *endpoint, const char **addresses,
                              const char **failure)
{
    int code = collect(endpoint);
    *addresses = endpoint->known ? endpoint->known->entry : NULL;
    *failure = NULL;
    if (endpoint->known || is_address(endpoint))
        return true;
    if (code == 0)
        sleet_endpoint_look_up(endpoint);
    if (endpoint->pending)
        return false;
    *failure = gai_strerror(code ? code : EAI_MEMORY);
    return true;
}

bool sleet_endpoint_address(const sleet_endpoint *endpoint, unsigned index,
                            char address[SLEET_ENDPOINT_SIZE])
{
    char host[SLEET_ENDPOINT_SIZE];
    host_of(endpoint, host);
    const char *next = endpoint->known ? endpoint->known->entry + strlen(endpoint->name) + 1 : host;
    for (; index > 0; index--, next++)
        if (!(next = strchr(next, ',')))
            return false;
    next += *next == '[';
    snprintf(address, SLEET_ENDPOINT_SIZE, "%.*s", (int)strcspn(next, "],"), next);
    return true;
}

void sleet_endpoint_close(sleet_endpoint *endpoint)
{
    if (endpoint->pending)
        leave(endpoint->pending);
    free(endpoint->known);
}
