/* The IDs or the times of one file, however it was saved. docs/ids.md lists what is understood.
 * Every line that is not blank gives a value, or is mentioned on standard error. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "lines.h"
#include "value.h"

typedef struct input_reading input_reading;

typedef struct {
    bool (*visit)(int64_t value, uint64_t line, void *context); /* false stops the reading */
    void *context;
    bool is_audit;      /* its verdict is on the whole file, so no list of IDs may go unread */
    uint64_t bad_lines; /* grows by those that skip_bad passes over */
    /* Or NULL. Gets the text of each row of a list or a table before `visit` gets its value, and
     * an empty text if the file has only a header. */
    int (*keep)(const input_reading *reading, input_text row, void *context);
} input_sink;

/* "-" is standard input. False if the sink stopped it, or after reporting a failure. */
bool input_read(const char *path, const input_settings *settings, input_sink *sink);

/* ---- source.c: the flags and operands with which a command is given IDs ---------------------- */

/* clang-format off */
#define INPUT_PLACE_FLAGS(values, path) \
    {"column", 'c', "NAME|N", "the " values "' column, counted from 1, or JSON path such as " path}, \
    {"match", 0, "REGEX", "take each match of a POSIX extended expression, or its first group"}, \
    {"quotes", 0, "csv|none", "whether a table's quotes enclose cells, or are mere text"}
#define INPUT_FLAGS \
    {"from", 0, "FORM", "the IDs' form: " CLI_FORMS}, INPUT_PLACE_FLAGS("IDs", "data.id"), \
    {"skip-bad", 0, NULL, "name and count unreadable lines, and go on"}
#define INPUT_FILE_FLAG {"file", 'f', "FILE", "read the IDs from this file"}
/* clang-format on */

/* Reads INPUT_FLAGS. `layout` may be NULL. Returns 0, or reports and returns CLI_USAGE. */
int input_settings_from(const cli_arguments *arguments, const sleet_layout *layout,
                        input_settings *settings);

/* Calls `visit` for each ID of the operands, or else of --file or standard input, until standard
 * output fails. Returns the exit status. */
int input_each(const cli_arguments *arguments, const sleet_layout *layout,
               void (*visit)(int64_t id, void *context), void *context);

/* ---- What the reader's parts share. Their functions return 0 or INPUT_FAILED. ---------------- */

/* Lines of one kind, which are reported in one message. */
typedef struct {
    uint64_t count, first, last;
} input_tally;

struct input_reading {
    const input_settings *settings;
    input_sink *sink;
    input_lines *lines;
    struct input_json *json;
    uint64_t json_start;     /* the line on which a value began that is still open, or 0 */
    bool json_lines;         /* a line has held a whole record */
    input_excerpt json_path; /* unless --column gives one */
    bool any_nested;         /* the user has been told of IDs in nested lists */
    bool any_value;
    bool any_likely;     /* a value has been read that is as long as the layout's IDs */
    uint64_t rival_line; /* the first in which such a value was passed over, or 0 */
    input_tally titles, decorations, continuations, totals, unmatched, partial, bad;
    input_tally blanks, empty_rows, commas, remarks[INPUT_REMARKS]; /* with times */
    size_t comma_digits;
    bool commas_padded, commas_uneven;

    enum { INPUT_UNSEEN, INPUT_LIST, INPUT_TABLE, INPUT_JSON } kind;
    char separators[8]; /* those to try */
    char separator;
    size_t column; /* from 1; set before `kind` by a header that names it */
    size_t width;  /* cells in the header; 0 until that or a row has been seen */
    input_excerpt first_title;
    input_text header; /* the last line above the values */
    char header_text[INPUT_LINE_MAX];
};

static inline void input_count(input_tally *tally, uint64_t number)
{
    tally->first = tally->count ? tally->first : number;
    tally->count += tally->last != number;
    tally->last = number;
}

static inline input_cells input_cut(const input_reading *reading, input_text row, char separator)
{
    return (input_cells){.rest = input_is_spacing(separator) ? input_trim(row) : row,
                         .separator = separator,
                         .is_plain = reading->settings->quotes == INPUT_QUOTES_NONE};
}

/* In a list of times, -- is how a spreadsheet shows a missing one. */
static inline bool input_decorates(const input_reading *reading, input_text line)
{
    return !(reading->settings->times && input_length(input_trim(line)) <= 3 &&
             *line.start == '-') &&
           input_is_decoration(line);
}

/* For when the empty lines so far turn out to lie among the rows. In a list, an empty line is how a
 * database prints a missing time. In a table, separators alone are such a row, which does no harm
 * if the rows are printed with their IDs. */
static inline int input_refuse_gaps(const input_reading *reading)
{
    input_tally gaps =
        reading->empty_rows.count || reading->separator ? reading->empty_rows : reading->blanks;
    if (!reading->settings->times || gaps.count == 0 || reading->kind == INPUT_JSON ||
        (reading->separator && reading->sink->keep))
        return 0;
    return input_fail(reading->lines, gaps.first, "the row is empty, and every row needs a time");
}

/* A column named id may hold row numbers, and an audit of those would find nothing. So until it has
 * shown an ID, a likelier one beside it stops the reading. */
static inline bool input_is_in_doubt(const input_reading *reading, int64_t id)
{
    const input_settings *settings = reading->settings;
    return !settings->column && !settings->times && !reading->any_likely && id >= 0 &&
           id < settings->lowest;
}

/* For text that was not read, in a row that gave no ID or only a small one. */
static inline void input_pass_over(input_reading *reading, input_text text, uint64_t number)
{
    if (!reading->rival_line && !reading->any_likely && input_resembles_id(text, reading->settings))
        reading->rival_line = number;
}

/* Hands on a value; or, if it is negative, names its line as unreadable. */
static inline int input_deliver(input_reading *reading, int64_t value, uint64_t number,
                                const sleet_error *error)
{
    const input_settings *settings = reading->settings;
    if (value < 0) {
        input_say(reading->lines, number, "%s%s", error->message,
                  settings->skip_bad || settings->times
                      ? ""
                      : " (--match finds IDs in other text; --skip-bad goes on)");
        input_count(&reading->bad, number);
        return settings->skip_bad ? 0 : INPUT_FAILED;
    }
    if (input_refuse_gaps(reading) != 0)
        return INPUT_FAILED;
    if (settings->times)
        input_count(&reading->remarks[settings->times->remark], number);
    reading->any_value = true;
    reading->any_likely |= value >= settings->lowest;
    return reading->sink->visit(value, number, reading->sink->context) ? 0 : INPUT_FAILED;
}

/* ---- shape.c: works out from a file's first lines where its values stand --------------------- */

/* Takes each line above the first value, and sets `kind` at the line that holds that. It never
 * looks ahead, so a stream is answered line by line. */
int input_find_shape(input_reading *reading, input_text line);

/* Says why a line above the first value holds none. */
int input_refuse_line(input_reading *reading, uint64_t number, input_text line);

/* Fails if another cell of the table's row looks like an ID. */
int input_refuse_rival(input_reading *reading, uint64_t number, input_text row);

bool input_starts_json(const input_reading *reading, input_text line);

/* ---- json.c: values at a path in JSON of any size. The path passes through arrays. ----------- */

int input_read_json(input_reading *reading, input_text line);
int input_finish_json(input_reading *reading, int last_status);

#endif
