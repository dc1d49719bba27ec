/* The rows to be given IDs. The IDs are matched to them by position, so a line that might be a row
 * is never passed over. */
#ifndef BACKFILL_TABLE_H
#define BACKFILL_TABLE_H

#include <stdio.h>

#include "times.h"

typedef struct {
    union {
        int64_t unix_ns;
        int64_t id; /* takes its place */
    };
    size_t index; /* in the input */
} backfill_row;

/* Starts as zeros and its settings. */
typedef struct {
    backfill_span span;
    const char *column; /* a name, or NULL */
    size_t position;    /* from 1, where the column was given as a number; else 0 */
    const char *append; /* the new column's name, or NULL */
    FILE *copy;         /* with `append`: a temporary file for the rows' text */

    backfill_row *rows;
    size_t count;
    size_t capacity;
    char *header; /* of the first file; NULL if it has none */
    char separator;
    size_t width; /* 0 until a file has shown it */
} backfill_table;

/* These report, and return false, on failure. */

/* Adds a file's rows. */
bool backfill_read(backfill_table *table, const char *path);

/* Prints each row's ID, after the row's text if a column is to be appended. */
bool backfill_print(const backfill_table *table, const int64_t *ids, sleet_form form);

void backfill_free(backfill_table *table);

#endif
