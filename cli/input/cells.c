#include "lines.h"

/* The length of the separator that stands here, or 0. */
static inline size_t separator_at(const input_cells *cells, const char *at)
{
    if (cells->separator == '|' && cells->rest.end - at >= 3 && memcmp(at, u8"\u2502", 3) == 0)
        return 3;
    if (cells->separator == INPUT_WIDE_GAP)
        return *at == ' ' && at + 1 < cells->rest.end && at[1] == ' ';
    return *at == cells->separator || (*at == '\t' && cells->separator == ' ');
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
    const char *at = cells->rest.start, *end = cells->rest.end;
    if (end - at >= 3 && memcmp(at, u8"\ufeff", 3) == 0)
        at += 3;
    while (at < end && *at == ' ')
        at++;
    return at < end && *at == '"' && !cells->is_plain ? at + 1 : NULL;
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
    if (!input_is_spacing(cells->separator) && cells->separator != '|')
        at = memchr(at, cells->separator, (size_t)(end - at));
    for (at = at ? at : end; at < end && !separator_at(cells, at);)
        at++;
    *cell = input_unwrap((input_text){start, at});
    cells->stray = quoted && unquoted && input_length(input_trim((input_text){unquoted, at})) > 0;
    cells->done = at == end;
    at += at < end ? separator_at(cells, at) : 0;
    while (input_is_spacing(cells->separator) && at < end && separator_at(cells, at))
        at++;
    cells->rest.start = at;
    return true;
}

input_text input_cell_at(input_cells cells, size_t position)
{
    for (input_text cell; position > 0 && input_next_cell(&cells, &cell);)
        if (--position == 0)
            return cell;
    return (input_text){cells.rest.end, cells.rest.end};
}

size_t input_count_cells(input_cells cells)
{
    size_t count = 0;
    for (input_text cell; input_next_cell(&cells, &cell);)
        count++;
    return count;
}

int input_finish_row(input_lines *lines, input_cells cells, input_text *row)
{
    cells.done = !memchr(row->start, '"', input_length(*row));
    for (input_text cell; input_next_cell(&cells, &cell);)
        while (cells.in_quotes) {
            size_t kept = input_length(*row) + 1;
            int status = input_read_line(lines, kept, row);
            if (status != 0 || lines->cut || input_length(*row) > INPUT_LINE_MAX)
                return status == INPUT_FAILED ? status : INPUT_OPEN_QUOTE;
            cells.rest = (input_text){row->start + kept, row->end};
            cells.done = false;
            /* Two stray quotes would swallow the rows between them. */
            if (input_next_cell(&cells, &cell) && cells.stray)
                return INPUT_OPEN_QUOTE;
        }
    return 0;
}
