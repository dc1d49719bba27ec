#include "protocol/request.h"

typedef enum { REFUSED = -1, CUT_SHORT = 0, TAKEN = 1 } progress;

typedef struct {
    resp_request *request;
    const char *data;
    size_t at, length, limit;
} cursor;

static progress refuse(cursor *in, const char *fault)
{
    in->request->fault = fault;
    return REFUSED;
}

static void keep(resp_request *request, const char *start, size_t length)
{
    if (request->count < RESP_WORDS_KEPT)
        request->words[request->count] = (span){start, length};
    request->count++;
}

static progress take_line_end(cursor *in, const char *fault)
{
    if (in->at + 2 > in->length)
        return CUT_SHORT;
    in->at += 2;
    return memcmp(in->data + in->at - 2, "\r\n", 2) == 0 ? TAKEN : refuse(in, fault);
}

/* "*2\r\n" or "$4\r\n" */
static progress take_length(cursor *in, char type, size_t *number)
{
    if (in->at == in->length)
        return CUT_SHORT;
    if (in->data[in->at++] != type)
        return refuse(in, "expected an array of bulk strings");
    size_t first = in->at;
    for (*number = 0; in->at < in->length; in->at++) {
        unsigned digit = (unsigned char)in->data[in->at] - (unsigned)'0';
        if (digit > 9)
            return in->at > first ? take_line_end(in, "invalid length")
                                  : refuse(in, "invalid length");
        if (in->at > first && *number == 0)
            return refuse(in, "invalid length");
        *number = *number * 10 + digit;
        if (in->at + *number > in->limit)
            return refuse(in, NULL);
    }
    return CUT_SHORT;
}

static progress take_array(cursor *in)
{
    size_t count = 0, size;
    progress state = take_length(in, '*', &count);
    while (state == TAKEN && in->request->count < count) {
        state = take_length(in, '$', &size);
        if (state != TAKEN)
            break;
        keep(in->request, in->data + in->at, size);
        in->at += size;
        state = take_line_end(in, "a bulk string is longer than it says");
    }
    return state;
}

static progress take_inline(cursor *in)
{
    const char *end = memchr(in->data, '\n', in->length);
    if (!end)
        return CUT_SHORT;
    in->at = (size_t)(end - in->data) + 1;
    span line = {in->data, in->at - 1 - (end > in->data && end[-1] == '\r')};
    while (line.length) {
        span word = span_split(&line, ' ');
        if (word.length)
            keep(in->request, word.start, word.length);
    }
    return TAKEN;
}

ssize_t resp_request_parse(resp_request *request, const char *data, size_t length, size_t limit)
{
    cursor in = {request, data, 0, length < limit ? length : limit, limit};
    request->count = 0;
    request->fault = NULL;
    if (length == 0)
        return 0;
    progress state = *data == '*' ? take_array(&in) : take_inline(&in);
    if (state == CUT_SHORT && length >= limit)
        return -1;
    return state == TAKEN ? (ssize_t)in.at : state;
}
