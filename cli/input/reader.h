/* The IDs of one file, however it was saved. docs/ids.md lists what is understood. Every line that
 * is not blank gives an ID, or is mentioned on standard error. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include <sleet.h>

#include "lines.h"

typedef struct {
    int64_t lowest;       /* a power of ten, below which a number is more likely something else */
    int64_t highest;      /* that the layout can hold */
    const char *column;   /* a name, a JSON path, or NULL */
    size_t position;      /* the column counted from 1, where it was given as a number; else 0 */
    const regex_t *match; /* or NULL */
    sleet_form form;
    bool skip_bad;
} input_settings;

typedef struct {
    bool (*visit)(int64_t id, uint64_t line, void *context); /* false stops the reading */
    void *context;
    uint64_t bad_lines; /* grows by those that skip_bad passes over */
} input_sink;

/* "-" is standard input. False if the sink stopped it, or after reporting a failure. */
bool input_read(const char *path, const input_settings *settings, input_sink *sink);

/* The ID, or a negative code. */
int64_t input_parse(input_text value, const input_settings *settings, sleet_error *error);

/* Whether it holds something as long as the layout's IDs, intact or not, and unlike a word. */
bool input_resembles_id(input_text text, const input_settings *settings);

/* The next match at or after `*offset`, which it advances, or its first group that took part. */
bool input_next_match(const regex_t *match, input_text line, size_t *offset, input_text *value);

#endif
