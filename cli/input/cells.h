/* The cells of one row of CSV, or of a table that spaces align. */
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "lines.h"

typedef struct {
    input_text rest;
    char separator; /* a space stands for any run of spaces and tabs, and | for a box's bar too */
    bool done;
    bool in_quotes; /* the last cell goes on in the next line */
    bool stray;     /* text follows the quote that closes the last cell */
} input_cells;

static inline input_cells input_cells_of(input_text row, char separator)
{
    return (input_cells){.rest = separator == ' ' ? input_trim(row) : row, .separator = separator};
}

/* The next cell, unwrapped. False past the last. */
bool input_next_cell(input_cells *cells, input_text *cell);

/* Counted from 1. Empty if there is no such cell. */
input_text input_cell_at(input_text row, char separator, size_t position);

/* Extends the line last read over the line ends in its quoted cells. */
int input_finish_row(input_lines *lines, char separator, input_text *row);

#endif
