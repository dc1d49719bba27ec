/* The parsers of both protocols. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include <http_parser.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

/* Bytes in a request, with no NUL after them. */
typedef struct {
    const char *start;
    size_t length;
} span;

static inline bool span_is(span text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

/* In any case. */
static inline bool span_spells(span text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.start, word, text.length) == 0;
}

/* Takes what stands before the first `separator` off the text, without blanks around it. */
static inline span span_split(span *text, char separator)
{
    const char *end = text->length ? memchr(text->start, separator, text->length) : NULL;
    span part = {text->start, end ? (size_t)(end - text->start) : text->length};
    *text = end ? (span){end + 1, text->length - part.length - 1} : (span){"", 0};
    while (part.length && (*part.start == ' ' || *part.start == '\t'))
        part.start++, part.length--;
    while (part.length &&
           (part.start[part.length - 1] == ' ' || part.start[part.length - 1] == '\t'))
        part.length--;
    return part;
}

/* ---- http_request.c: the head of an HTTP/1 request, by way of http_parser -------------------- */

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

/* ---- resp_request.c -------------------------------------------------------------------------- */

/* A request of the Redis protocol: an array of bulk strings, or an inline line of words.
 *
 * hiredis's reader is for replies. It takes no inline request, which health checks and
 * redis-cli --pipe send, and it believes any length that it is told. */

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
