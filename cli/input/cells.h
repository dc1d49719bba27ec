/* The cells of one line of CSV, or of a table that spaces align. */
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "text.h"

typedef struct {
    input_text rest;
    char separator; /* a space stands for any run of spaces and tabs */
    bool done;
    bool in_quotes; /* the last cell goes on in the next line */
    bool stray;     /* text follows the quote that closes the last cell */
} input_cells;

input_cells input_cells_of(input_text line, char separator);

/* The next cell, unwrapped. False past the last. */
bool input_next_cell(input_cells *cells, input_text *cell);

/* Goes on in the next line after `in_quotes`: the next cell is the rest of the last one. */
void input_continue_cells(input_cells *cells, input_text line);

#endif
