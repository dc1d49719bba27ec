/* The times that databases, programs and spreadsheets export. */
#ifndef INPUT_TIMES_H
#define INPUT_TIMES_H

#include "common/arguments.h"
#include "text.h"

#define INPUT_TIME_ADVICE " (--time-format, --unit and --zone say how the times are written)"

/* What the reader counts, because only the whole file can settle it. */
typedef enum {
    INPUT_SURE,
    INPUT_NO_ZONE,
    INPUT_UNIX_MS,
    INPUT_MS_OR_DATE,
    INPUT_REMARKS
} input_remark;

/* Starts as zeros and the span. */
typedef struct {
    int64_t from_ms, until_ms; /* the times that may have an ID */
    int64_t now_ms;            /* when the clock was last read */
    int64_t unit_ns;           /* what a number counts, or 0 if the user has not said */
    const char *format;        /* for strptime, or NULL */
    bool is_local;             /* a time with no offset is in the zone that TZ names */
    input_remark remark;       /* on the time last read */
} input_times;

/* Reads --unit, --zone and --time-format, and sets TZ. Returns 0, or reports and returns
 * CLI_USAGE. */
int input_times_from(const cli_arguments *arguments, input_times *times);

/* Unix nanoseconds, since digits past the millisecond still order the rows. Negative, with the
 * cause, unless `text` is a time within the span that has only one reading. */
int64_t input_parse_time(input_text text, input_times *times, sleet_error *error);

#endif
