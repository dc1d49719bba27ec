/* Works out from a file's first lines where its IDs stand. It never looks past the first ID, so a
 * stream is answered line by line. */
#ifndef INPUT_SHAPE_H
#define INPUT_SHAPE_H

#include "lines.h"
#include "value.h"

enum { INPUT_TITLES_MAX = 32, INPUT_HEADER_SIZE = 4096 };

typedef struct {
    enum { INPUT_UNSEEN, INPUT_LIST, INPUT_TABLE, INPUT_JSON } kind;
    char separator;
    size_t column; /* from 0 */
    size_t width;  /* cells in the header; 0 until that or a row has been seen */
    size_t header_length;
    char header[INPUT_HEADER_SIZE]; /* the last line above the IDs, trimmed, as far as it fits */
} input_shape;

/* Reads the titles and the header, says so, and fills `shape`, which starts as zeros. Returns as
 * input_next_line does, with the line that follows them. */
int input_find_shape(input_lines *lines, const input_settings *settings, input_shape *shape,
                     input_text *line);

/* Nothing but white space, separators and empty quotes. */
bool input_is_blank(input_text line);

/* What tools draw around a table: a rule, a code fence, "(3 rows)". */
bool input_is_decoration(input_text line);

/* The header again, as where files have been joined. */
bool input_is_header(const input_shape *shape, input_text line);

#endif
