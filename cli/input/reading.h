/* What the parts of the reader share. Their functions return 0 or INPUT_FAILED. */
#ifndef INPUT_READING_H
#define INPUT_READING_H

#include "cells.h"
#include "reader.h"

/* Lines of one kind, which are reported in one message. */
typedef struct {
    uint64_t count, first, last;
} input_tally;

typedef struct {
    const input_settings *settings;
    input_sink *sink;
    input_lines *lines;
    struct input_json *json;
    uint64_t json_start; /* the line on which a value began that is still open, or 0 */
    bool json_lines;     /* a line has held a whole record */
    bool any_id;
    input_tally titles, decorations, continuations, totals, unmatched, partial, bad;

    enum { INPUT_UNSEEN, INPUT_LIST, INPUT_TABLE, INPUT_JSON } kind;
    char separators[8]; /* those to try */
    char separator;
    size_t column; /* from 1; set before `kind` by a header that names it */
    size_t width;  /* cells in the header; 0 until that or a row has been seen */
    input_excerpt first_title;
    input_text header; /* the last line above the IDs, trimmed, as far as it fits */
    char header_text[4096];
} input_reading;

static inline void input_count(input_tally *tally, uint64_t number)
{
    tally->first = tally->count ? tally->first : number;
    tally->count += tally->last != number;
    tally->last = number;
}

/* Hands on an ID; or, if it is negative, names its line as unreadable. */
int input_deliver(input_reading *reading, int64_t id, uint64_t number, const sleet_error *error);

#define input_refuse(error, ...) \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), INPUT_FAILED)

/* Takes each line above the first ID, and sets `kind` at the line that holds that. It never looks
 * ahead, so a stream is answered line by line. */
int input_find_shape(input_reading *reading, input_text line);

/* Says why a line above the first ID holds none. */
int input_refuse_line(input_reading *reading, uint64_t number, input_text line);

bool input_starts_json(const input_reading *reading, input_text line);
int input_read_json(input_reading *reading, input_text line);
int input_finish_json(input_reading *reading, int last_status);

#endif
