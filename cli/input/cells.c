#include "cells.h"

#include <string.h>

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool separates(const input_cells *cells, char letter)
{
    return cells->separator == ' ' ? is_space(letter) : letter == cells->separator;
}

input_cells input_cells_of(input_text line, char separator)
{
    return (input_cells){.rest = separator == ' ' ? input_trim(line) : line,
                         .separator = separator};
}

void input_continue_cells(input_cells *cells, input_text line)
{
    cells->rest = line;
    cells->done = false;
}

/* Just past the closing quote, or NULL. Two quotes in a row stand for one. */
static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        if (++at == end || *at != '"')
            return at;
        at++;
    }
    return NULL;
}

/* Just past the quote that opens the next cell, or NULL if it has none. */
static const char *find_opening_quote(const input_cells *cells)
{
    static const char mark[] = u8"\ufeff";
    const char *at = cells->rest.start, *end = cells->rest.end;
    if (end - at >= 3 && memcmp(at, mark, 3) == 0)
        at += 3;
    while (at < end && *at == ' ')
        at++;
    return at < end && *at == '"' ? at + 1 : NULL;
}

bool input_next_cell(input_cells *cells, input_text *cell)
{
    if (cells->done)
        return false;
    const char *start = cells->rest.start, *end = cells->rest.end;
    const char *quoted = cells->in_quotes ? start : find_opening_quote(cells);
    const char *unquoted = quoted ? find_closing_quote(quoted, end) : start;
    cells->in_quotes = !unquoted;

    const char *at = unquoted ? unquoted : end;
    while (at < end && !separates(cells, *at))
        at++;
    *cell = input_unwrap((input_text){start, at});
    cells->stray = quoted && unquoted && input_length(input_trim((input_text){unquoted, at})) > 0;
    cells->done = at == end;
    if (at < end)
        at++;
    while (cells->separator == ' ' && at < end && is_space(*at))
        at++;
    cells->rest.start = at;
    return true;
}
