/* Getting one answer out of several HTTP endpoints in bounded time.
 *
 * A plain timeout fails either way: a short one never hears a slow cluster, and a long one spends
 * the whole window on a dead member. So an attempt that stays silent is left running, another
 * starts beside it, and the first answer wins. Any request may therefore take effect twice, or
 * long after its call has returned. */
#ifndef SLEET_HTTP_CLIENT_H
#define SLEET_HTTP_CLIENT_H

#include <jansson.h>

#include "file.h"
#include "modules/common/endpoint.h"
#include "pool.h"
#include "registry/storage.h"

enum { HTTP_ENDPOINTS_MAX = 16, HTTP_REASON_SIZE = 160 };

typedef struct {
    /* The opener's to fill. */
    bool tls;
    unsigned endpoint_count;
    sleet_endpoint endpoints[HTTP_ENDPOINTS_MAX];
    http_file ca;
    http_file certificate;
    http_file key;

    const char *service; /* for messages */
    sleet_guard guard;
    http_pool *pool;
    unsigned current;      /* the endpoint that is asked first */
    int64_t not_before_ns; /* by a Retry-After */

    uint64_t unheard; /* attempts so far that may have taken effect, though no answer told */

    sleet_time_limit limit;
    int64_t deadline_ns;
} http_client;

typedef struct {
    long status;
    const char *text; /* with no NUL after it */
    size_t length;
    int64_t date_s; /* the server's clock; not above 0 if it did not tell */
} http_response;

typedef enum {
    HTTP_ANSWERED,  /* with a body, or with a refusal that any endpoint would repeat */
    HTTP_TRY_AGAIN, /* the request may or may not have taken effect */
    HTTP_UNUSABLE   /* asking this endpoint again at once is pointless */
} http_verdict;

/* Keeps an answer in `context`, or gives the reason why this is none. */
typedef http_verdict http_judge(const http_response *response, void *context,
                                char reason[HTTP_REASON_SIZE]);

typedef struct {
    const char *method;
    const char *path;
    const char *body; /* or NULL */
    const struct curl_slist *headers;
    http_judge *judge;
    void *context;
} http_request;

/* `client` must be zeroed before, and closed afterwards even if this fails. */
int sleet_http_open(http_client *client, const char *service, const sleet_store_settings *settings,
                    sleet_error *error);
void sleet_http_close(http_client *client);

/* In a forked child: closes its copies of the descriptors, and nothing else. */
void sleet_http_abandon(http_client *client);

/* Starts the time for the requests from now on. */
void sleet_http_allow(http_client *client, sleet_time_limit limit);

/* What storage.h calls a swap that was refused, given `unheard` from before it was sent. */
static inline int sleet_http_conflict(const http_client *client, uint64_t unheard)
{
    return client->unheard == unheard ? SLEET_CONFLICT : SLEET_CONFLICT_OR_DONE;
}

/* 0 if an endpoint answered, be it with a refusal; otherwise SLEET_EIO. */
int sleet_http_ask(http_client *client, http_request request, sleet_error *error);

/* The same with JSON, whose body (or NULL) and headers it adds to the request. */
int sleet_http_ask_json(http_client *client, http_request request, const json_t *body,
                        sleet_error *error);

/* SLEET_EIO, for a refusal by the endpoint that answered last. */
int sleet_http_refused(const http_client *client, const char *reason, sleet_error *error);

#endif
