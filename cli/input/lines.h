/* A file's lines, which end in LF, CRLF or CR, their cells, and messages that name them. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include <iconv.h>
#include <stdbool.h>
#include <sys/types.h>
#include <zlib.h>

#include "text.h"

/* A read of one block can give this much text: two bytes of UTF-16 may take three. */
enum { INPUT_BLOCK_SIZE = 64 * 1024, INPUT_TEXT_SIZE = 2 * INPUT_BLOCK_SIZE };

/* Starts as zeros and a descriptor. */
typedef struct {
    int descriptor;
    const char *fault; /* why a read failed */
    bool recognised, is_gzip, is_utf16, ended;
    z_stream gzip;
    iconv_t utf16;
    size_t held; /* bytes in `block` that are not yet text */
    char block[INPUT_BLOCK_SIZE];
    unsigned char packed[INPUT_BLOCK_SIZE];
} input_encoding;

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

/* ---- The cells of one row of CSV, or of a table that spaces align ---------------------------- */

/* As a separator, it stands for two or more spaces: a time may hold one. */
#define INPUT_WIDE_GAP '\f'

typedef struct {
    input_text rest;
    char separator; /* a space stands for any run of spaces and tabs, and | for a box's bar too */
    bool is_plain;  /* a quote is a character like any other */
    bool done;
    bool in_quotes; /* the last cell goes on in the next line */
    bool stray;     /* text follows the quote that closes the last cell */
} input_cells;

static inline bool input_is_spacing(char separator)
{
    return separator == ' ' || separator == INPUT_WIDE_GAP;
}

/* The next cell, unwrapped. False past the last. */
bool input_next_cell(input_cells *cells, input_text *cell);

/* Counted from 1. Empty if there is no such cell. */
input_text input_cell_at(input_cells cells, size_t position);

size_t input_count_cells(input_cells cells);

/* Extends the line last read over the line ends in its quoted cells. */
int input_finish_row(input_lines *lines, input_cells cells, input_text *row);

#endif
