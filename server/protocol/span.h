/* Bytes in a request, with no NUL after them. */
#ifndef SERVER_SPAN_H
#define SERVER_SPAN_H

#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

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

#endif
