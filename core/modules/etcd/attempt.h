/* One HTTP request to one endpoint. */
#ifndef SLEET_ETCD_ATTEMPT_H
#define SLEET_ETCD_ATTEMPT_H

#include <curl/curl.h>

#include "address.h"
#include "credentials.h"
#include "reply.h"

typedef struct {
    const char *path;
    const char *body;
    const struct curl_slist *headers;
} etcd_request;

typedef struct {
    CURL *handle; /* NULL while unused */
    unsigned endpoint;
    char *text;
    size_t length;
    size_t room;
    bool too_long;
    char failure[CURL_ERROR_SIZE];
} etcd_attempt;

/* False if memory runs out. The request must last as long as the attempt. */
bool sleet_etcd_start_attempt(etcd_attempt *attempt, CURLM *pool, const etcd_address *address,
                              unsigned endpoint, const etcd_credentials *credentials,
                              const etcd_request *request);

etcd_verdict sleet_etcd_judge_attempt(const etcd_attempt *attempt, CURLcode result,
                                      etcd_reply *reply);

/* Ends an attempt, finished, unfinished or unused. */
void sleet_etcd_end_attempt(etcd_attempt *attempt, CURLM *pool);

#endif
