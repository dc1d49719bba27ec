/* Bytes on their way to a client. An evbuffer that cannot grow drops what it was given and takes
 * the next piece as if nothing had happened, which would leave a hole in a reply. An output
 * remembers the failure, and whoever sends it looks once. */
#ifndef SERVER_OUTPUT_H
#define SERVER_OUTPUT_H

#include <event2/buffer.h>
#include <stdarg.h>
#include <stdbool.h>

typedef struct {
    struct evbuffer *bytes;
    bool failed; /* something is missing from `bytes`, so none of it may be sent */
} output;

static inline size_t output_length(const output *self)
{
    return evbuffer_get_length(self->bytes);
}

static inline void output_add(output *self, const char *data, size_t length)
{
    self->failed |= evbuffer_add(self->bytes, data, length) != 0;
}

__attribute__((format(printf, 2, 3))) static inline void output_printf(output *self,
                                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    self->failed |= evbuffer_add_vprintf(self->bytes, format, arguments) < 0;
    va_end(arguments);
}

/* For long runs of short items, which would spend most of their time in evbuffer_add. The caller
 * writes an item of up to OUTPUT_ITEM_MAX bytes into `chunk` and passes its end. The result is
 * where the next item goes. */
enum { OUTPUT_ITEM_MAX = 48, OUTPUT_CHUNK_SIZE = 16000 };

static inline char *output_gather(output *self, char chunk[OUTPUT_CHUNK_SIZE], char *end, bool last)
{
    if (!last && end - chunk <= OUTPUT_CHUNK_SIZE - OUTPUT_ITEM_MAX)
        return end;
    output_add(self, chunk, (size_t)(end - chunk));
    return chunk;
}

static inline void output_clear(output *self)
{
    evbuffer_drain(self->bytes, output_length(self));
    self->failed = false;
}

/* Appends `from`, failure included, and leaves it clear. */
static inline void output_move(output *self, output *from)
{
    self->failed |= from->failed || evbuffer_add_buffer(self->bytes, from->bytes) != 0;
    output_clear(from);
}

#endif
