/* libcurl's multi handle, and a list of the descriptors that it holds.
 *
 * The program may close any of them, and open a file of its own under the same number. libcurl
 * would write to that file and close it, and cannot be told to forget a descriptor. So it is called
 * only while the pool is intact, and one that is not is abandoned, memory and all.
 *
 * Call these inside the guard, except in a forked child. */
#ifndef SLEET_HTTP_POOL_H
#define SLEET_HTTP_POOL_H

#include <curl/curl.h>

#include "modules/common/guard.h"

enum { HTTP_DESCRIPTORS_MAX = 32 };

typedef struct http_pool {
    CURLM *multi;
    bool knows_wakers; /* the descriptors behind curl_multi_wakeup are listed too */
    unsigned count;
    sleet_descriptor descriptors[HTTP_DESCRIPTORS_MAX];
    struct http_pool *next_abandoned;
} http_pool;

/* NULL if memory or descriptors have run out. */
http_pool *sleet_http_open_pool(void);

/* Has a transfer's sockets listed. */
bool sleet_http_list_sockets(http_pool *pool, CURL *handle);

bool sleet_http_is_intact(const http_pool *pool);

/* Of any pool without transfers. */
void sleet_http_close_pool(http_pool *pool);

/* Closes the descriptors that are still its own, and sends nothing. */
void sleet_http_abandon_pool(http_pool *pool);

#endif
