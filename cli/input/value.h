/* What the reader looks for in a file, IDs or times, and how one such value is read. */
#ifndef INPUT_VALUE_H
#define INPUT_VALUE_H

#include "common/arguments.h"
#include "text.h"

/* ---- times.c: the times that databases, programs and spreadsheets export --------------------- */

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

/* ---- value.c --------------------------------------------------------------------------------- */

typedef struct {
    int64_t lowest;       /* a power of ten, below which a number is more likely something else */
    int64_t highest;      /* that the layout can hold */
    const char *column;   /* a name, a JSON path, or NULL */
    size_t position;      /* the column counted from 1, where it was given as a number; else 0 */
    const regex_t *match; /* or NULL */
    sleet_form form;
    bool skip_bad;
    enum { INPUT_QUOTES_UNSAID, INPUT_QUOTES_CSV, INPUT_QUOTES_NONE } quotes;
    /* NULL to read IDs. Times are matched to their rows by position, so with them the reader
     * guesses no column, and passes over no line that might be a row. */
    input_times *times;
} input_settings;

static inline const char *input_noun(const input_settings *settings)
{
    return settings->times ? "time" : "ID";
}

static inline bool input_is_named(const input_settings *settings)
{
    return settings->column && !settings->position;
}

/* The ID or the time, or a negative code. */
int64_t input_parse(input_text value, const input_settings *settings, sleet_error *error);

/* Whether it holds something as long as the layout's IDs, intact or not, and unlike a word. */
bool input_resembles_id(input_text text, const input_settings *settings);

/* Whether all of it is such an ID, which the layout can hold, or what a spreadsheet left of one. */
bool input_is_likely_id(input_text text, const input_settings *settings);

/* The next match at or after `*offset`, which it advances, or its first group that took part. */
bool input_next_match(const regex_t *match, input_text line, size_t *offset, input_text *value);

#endif
