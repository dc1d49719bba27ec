/* The head of an HTTP/1 request, by way of http_parser. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include <http_parser.h>

#include "protocol/span.h"

typedef struct {
    enum http_method method;
    span path;
    span query;
    span bearer_token;
    bool wants_json;
    bool has_body;
    bool keep_alive;
    bool is_1_0;
    const char *fault; /* why it is no request */
} http_request;

/* Returns the length of what precedes any body, 0 if it is cut short, or -1. */
ssize_t http_request_parse(http_request *request, const char *data, size_t length);

#endif
