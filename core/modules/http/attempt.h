/* One HTTP request to one endpoint. Call these inside the guard, on a pool that is intact. */
#ifndef SLEET_HTTP_ATTEMPT_H
#define SLEET_HTTP_ATTEMPT_H

#include "client.h"

typedef struct {
    bool in_use;
    unsigned endpoint;
    CURL *handle; /* NULL until the endpoint's addresses are known */
    struct curl_slist *addresses;
    char *text;
    size_t length;
    size_t room;
    bool too_long;
    int64_t date_s;
    char failure[CURL_ERROR_SIZE];
} http_attempt;

/* False if memory runs out. The request must last as long as the attempt. */
bool sleet_http_send_attempt(http_attempt *attempt, http_client *client, const char *addresses,
                             const http_request *request);

/* Sets `*wait_ns` to the pause that the server asks for. */
http_verdict sleet_http_judge_attempt(const http_attempt *attempt, CURLcode result,
                                      const http_request *request, int64_t *wait_ns,
                                      char reason[HTTP_REASON_SIZE]);

/* Ends an attempt, finished, unfinished or unused. With no pool, libcurl is not told. */
void sleet_http_end_attempt(http_attempt *attempt, http_pool *pool);

#endif
