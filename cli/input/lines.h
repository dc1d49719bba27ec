/* A file's lines, numbered, and messages that name them. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include <string.h>

#include "encoding.h"
#include "text.h"

enum { INPUT_LINE_MAX = 1024 * 1024 };

/* What each layer of the reader returns in place of a line or an ID. A failure has been reported.
 */
enum { INPUT_END = -1, INPUT_FAILED = -2 };

/* Starts as zeros, a name, and the descriptor in `encoding`. */
typedef struct {
    const char *name;
    uint64_t number; /* of the line last returned */
    size_t start;
    size_t end;
    input_encoding encoding;
    char buffer[INPUT_LINE_MAX + INPUT_TEXT_SIZE];
} input_lines;

int input_refill_line(input_lines *lines, input_text *line);

/* Returns 0, INPUT_END or INPUT_FAILED. The line lasts until the next call. */
static inline int input_next_line(input_lines *lines, input_text *line)
{
    const char *start = lines->buffer + lines->start;
    const char *end = memchr(start, '\n', lines->end - lines->start);
    if (!end)
        return input_refill_line(lines, line);
    *line = (input_text){start, end};
    lines->start += input_length(*line) + 1;
    lines->number++;
    return 0;
}

/* One line on standard error: "<name>: line <number>: ...". */
__attribute__((cold, format(printf, 3, 4))) void
input_say(const input_lines *lines, uint64_t number, const char *format, ...);

/* The same, with INPUT_FAILED as its value. */
#define input_fail(...) (input_say(__VA_ARGS__), INPUT_FAILED)

#endif
