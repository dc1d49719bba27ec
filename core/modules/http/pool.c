#include "pool.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Other threads that open or close files just then spoil a search for the wakers. */
enum { SEARCHES_MAX = 20 };

static bool list_descriptor(http_pool *pool, int number)
{
    if (pool->count == HTTP_DESCRIPTORS_MAX ||
        !sleet_descriptor_note(&pool->descriptors[pool->count], number))
        return false;
    pool->count++;
    return true;
}

bool sleet_http_is_intact(const http_pool *pool)
{
    for (unsigned i = 0; i < pool->count; i++)
        if (!sleet_descriptor_is_ours(&pool->descriptors[i]))
            return false;
    return true;
}

static curl_socket_t open_socket(void *pool, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)purpose;
    int number = socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    if (number < 0 || list_descriptor(pool, number))
        return number;
    close(number);
    return CURL_SOCKET_BAD;
}

static int close_socket(void *context, curl_socket_t number)
{
    http_pool *pool = context;
    for (unsigned i = 0; i < pool->count; i++) {
        sleet_descriptor *descriptor = &pool->descriptors[i];
        if (descriptor->number != number)
            continue;
        if (sleet_descriptor_is_ours(descriptor))
            close(number);
        *descriptor = pool->descriptors[--pool->count];
        break;
    }
    return 0;
}

bool sleet_http_list_sockets(http_pool *pool, CURL *handle)
{
    return !curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
           !curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, pool) &&
           !curl_easy_setopt(handle, CURLOPT_CLOSESOCKETFUNCTION, close_socket) &&
           !curl_easy_setopt(handle, CURLOPT_CLOSESOCKETDATA, pool);
}

static int next_free(int number)
{
    while (fcntl(++number, F_GETFD) >= 0)
        continue;
    return number;
}

static bool is_readable(int number)
{
    struct pollfd question = {number, POLLIN, 0};
    return poll(&question, 1, 0) == 1 && question.revents == POLLIN;
}

static bool is_woken_through(CURLM *multi, int number)
{
    return !is_readable(number) && curl_multi_wakeup(multi) == CURLM_OK && is_readable(number) &&
           curl_multi_poll(multi, NULL, 0, 0, NULL) == CURLM_OK && !is_readable(number);
}

/* A multi handle opens an eventfd, a pipe or a socket pair, and does not tell their numbers. They
 * should be the lowest that were free; waking it shows whether they are. */
static bool start_and_find_wakers(http_pool *pool)
{
    int first = next_free(STDERR_FILENO), second = next_free(first), third = next_free(second);
    pool->multi = curl_multi_init();
    struct stat reader, writer;
    if (!pool->multi || !is_woken_through(pool->multi, first) || fstat(first, &reader) != 0)
        return false;
    if (!S_ISSOCK(reader.st_mode) && !S_ISFIFO(reader.st_mode))
        return next_free(first) == second && list_descriptor(pool, first);
    /* A pipe's ends have one inode, and a pair of sockets two in a row. */
    return fstat(second, &writer) == 0 && writer.st_dev == reader.st_dev &&
           writer.st_ino - reader.st_ino <= 1 && next_free(second) == third &&
           list_descriptor(pool, first) && list_descriptor(pool, second);
}

http_pool *sleet_http_open_pool(void)
{
    http_pool *pool = calloc(1, sizeof *pool);
    for (int i = 0; pool && i < SEARCHES_MAX && !pool->knows_wakers; i++) {
        if (pool->multi)
            curl_multi_cleanup(pool->multi);
        pool->count = 0;
        pool->knows_wakers = start_and_find_wakers(pool);
    }
    if (!pool || !pool->multi) {
        free(pool);
        return NULL;
    }
    /* Every idle connection that an outage has killed in silence would cost a turn to find out. */
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, 1L);
    return pool;
}

void sleet_http_close_pool(http_pool *pool)
{
    if (!pool->knows_wakers || !sleet_http_is_intact(pool)) {
        sleet_http_abandon_pool(pool);
        return;
    }
    curl_multi_cleanup(pool->multi);
    free(pool);
}

void sleet_http_abandon_pool(http_pool *pool)
{
    for (unsigned i = 0; i < pool->count; i++)
        if (sleet_descriptor_is_ours(&pool->descriptors[i]))
            close(pool->descriptors[i].number);
    static http_pool *_Atomic abandoned; /* where a leak checker finds them */
    pool->next_abandoned = atomic_exchange(&abandoned, pool);
}
