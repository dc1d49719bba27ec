/* The cells of one row of CSV, or of a table that spaces align. */
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "lines.h"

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
