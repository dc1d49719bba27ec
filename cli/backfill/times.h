/* The times that databases and spreadsheets export. */
#ifndef BACKFILL_TIMES_H
#define BACKFILL_TIMES_H

#include <sleet.h>

#include "input/text.h"

enum { BACKFILL_NS_PER_MS = 1000000 };

/* Which times may have an ID. */
typedef struct {
    int64_t from_ms;
    int64_t until_ms;
    int64_t now_ms; /* when the clock was last read; starts as 0 */
} backfill_span;

typedef struct {
    int64_t unix_ns; /* digits past the millisecond still order the rows */
    bool lacks_zone; /* it has a time of day, which was taken for UTC */
} backfill_time;

/* False, with the cause, unless `text` is a time within the span that has only one reading. */
bool backfill_parse_time(input_text text, backfill_span *span, backfill_time *time,
                         sleet_error *error);

#endif
