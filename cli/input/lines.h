/* A file's lines, which end in LF, CRLF or CR, and messages that name them. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include "encoding.h"
#include "text.h"

enum { INPUT_LINE_MAX = 1024 * 1024 };

typedef struct {
    const char *name;
    uint64_t number; /* of the line last returned */
    bool cut;        /* it was too long, and the next call returns more of it */
    bool any_return, after_return;
    size_t start, end;
    input_encoding encoding;
    char buffer[INPUT_LINE_MAX + INPUT_TEXT_SIZE + 1];
} input_lines;

/* What messages call a file. "-" is standard input. */
const char *input_name(const char *path);

/* Reports, and returns NULL, on failure. */
input_lines *input_open_lines(const char *path);
void input_close_lines(input_lines *lines);

/* Returns the next line with the `kept` bytes before it, to join it to the last. */
int input_read_line(input_lines *lines, size_t kept, input_text *line);

/* The line lasts until the next call. */
static inline int input_next_line(input_lines *lines, input_text *line)
{
    const char *start = lines->buffer + lines->start, *end;
    if (lines->any_return || lines->cut || !(end = memchr(start, '\n', lines->end - lines->start)))
        return input_read_line(lines, 0, line);
    *line = (input_text){start, end};
    lines->start += input_length(*line) + 1;
    lines->number++;
    return 0;
}

/* One line on standard error: "<name>: line <number>: ...". input_fail has a value too. */
__attribute__((cold, format(printf, 3, 4))) void
input_say(const input_lines *lines, uint64_t number, const char *format, ...);
#define input_fail(...) (input_say(__VA_ARGS__), INPUT_FAILED)

#endif
