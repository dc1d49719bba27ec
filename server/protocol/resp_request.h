/* A request of the Redis protocol: an array of bulk strings, or an inline line of words.
 *
 * hiredis's reader is for replies. It takes no inline request, which health checks and
 * redis-cli --pipe send, and it believes any length that it is told. */
#ifndef SERVER_RESP_REQUEST_H
#define SERVER_RESP_REQUEST_H

#include "protocol/span.h"

enum { RESP_WORDS_KEPT = 8 };

typedef struct {
    span words[RESP_WORDS_KEPT];
    size_t count;      /* may be 0, or more than are kept */
    const char *fault; /* why it is no request; NULL if it is only longer than `limit` */
} resp_request;

/* Returns the request's length, 0 if it is cut short, or -1. A length past `limit` is refused as
 * soon as it is announced. */
ssize_t resp_request_parse(resp_request *request, const char *data, size_t length, size_t limit);

#endif
