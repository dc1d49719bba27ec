/* The rows to be given IDs: their times, and with --append their text. */
#ifndef BACKFILL_TABLE_H
#define BACKFILL_TABLE_H

#include <sleet.h>

#include "input/value.h"

typedef struct {
    union {
        int64_t unix_ns;
        int64_t id; /* takes its place */
    };
    size_t index; /* in the input */
} backfill_row;

/* Starts as zeros and its settings. */
typedef struct {
    input_settings input;
    const char *append; /* the new column's name, or NULL */
    FILE *copy;         /* with `append`: a temporary file for the rows' text */

    backfill_row *rows;
    size_t count, capacity;
    char *header; /* of the first file, and empty if it has none; NULL until a file has shown it */
    char separator;
    size_t width;
    bool is_joined; /* the file being read has been compared with the first */
} backfill_table;

/* These report, and return false, on failure. */

/* Adds a file's rows. */
bool backfill_read(backfill_table *table, const char *path);

/* Prints each row's ID, after the row's text if a column is to be appended. */
bool backfill_print(const backfill_table *table, const int64_t *ids, sleet_form form);

void backfill_free(backfill_table *table);

#endif
