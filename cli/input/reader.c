#include <ctype.h>
#include <inttypes.h>

#include "common/report.h"
#include "reading.h"

inline int input_deliver(input_reading *reading, int64_t id, uint64_t number,
                         const sleet_error *error)
{
    if (id >= 0) {
        reading->any_id = true;
        return reading->sink->visit(id, number, reading->sink->context) ? 0 : INPUT_FAILED;
    }
    bool skips = reading->settings->skip_bad;
    input_say(reading->lines, number, "%s%s", error->message,
              skips ? "" : " (--match finds IDs in other text; --skip-bad goes on)");
    input_count(&reading->bad, number);
    return skips ? 0 : INPUT_FAILED;
}

static int read_matches(input_reading *reading, input_text line)
{
    uint64_t number = reading->lines->number;
    size_t offset = 0;
    int status = 0;
    sleet_error error;
    input_text value;
    while (!status && input_next_match(reading->settings->match, line, &offset, &value)) {
        if ((value.start > line.start && isdigit((unsigned char)value.start[-1])) ||
            (value.end < line.end && isdigit((unsigned char)*value.end)))
            input_count(&reading->partial, number);
        int64_t id = input_parse(value, reading->settings, &error);
        status = input_deliver(reading, id, number, &error);
    }
    if (offset == 0)
        input_count(&reading->unmatched, number);
    return status;
}

static int64_t parse_row(input_reading *reading, input_text row, sleet_error *error)
{
    input_cells cells = input_cells_of(row, reading->separator);
    input_text value = {0};
    size_t width = 0, filled = 0;
    for (input_text cell; input_next_cell(&cells, &cell);) {
        if (width == 0 && (input_equals(cell, "total") || input_equals(cell, "grand total") ||
                           input_equals(cell, "sum")))
            input_count(&reading->totals, reading->lines->number);
        value = ++width == reading->column ? cell : value;
        filled = input_length(cell) > 0 ? width : filled;
    }
    if (width < reading->column)
        return input_refuse(error, "the row ends before column %zu", reading->column);
    if (input_length(value) == 0)
        return input_refuse(error, "the ID's cell, in column %zu, is empty", reading->column);
    int64_t id = input_parse(value, reading->settings, error);
    reading->width = reading->width ? reading->width : width;

    /* A separator within a cell moves the cells after it, and may cut the ID itself short. */
    bool by_spaces = reading->separator == ' ';
    if (id >= 0 && (by_spaces ? filled != reading->width : filled > reading->width) &&
        !((by_spaces || reading->column == 1) && input_resembles_id(value, reading->settings)))
        return input_refuse(error, "the row has %zu cells, not %zu, so its ID's place is in doubt",
                            filled, reading->width);
    return id;
}

static int read_row(input_reading *reading, input_text row)
{
    uint64_t number = reading->lines->number;
    bool is_table = reading->kind == INPUT_TABLE;
    int status = is_table ? input_finish_row(reading->lines, reading->separator, &row) : 0;
    if (status == INPUT_FAILED)
        return status;
    sleet_error error;
    int64_t id = status     ? input_refuse(&error, "a quote is left open, down to line %" PRIu64,
                                           reading->lines->number)
                 : is_table ? parse_row(reading, row, &error)
                 : reading->kind == INPUT_JSON
                     ? input_refuse(&error, "expected JSON, not '%s'", input_excerpt_of(row).text)
                     : input_parse(input_unwrap_line(row), reading->settings, &error);
    if (!status && id < reading->settings->lowest && input_is_decoration(row))
        return input_count(&reading->decorations, number), 0;
    status = input_deliver(reading, id, number, &error);
    while (number++ < reading->lines->number)
        input_count(id < 0 ? &reading->bad : &reading->continuations, number);
    return status;
}

static int read_line(input_reading *reading, input_text line)
{
    uint64_t number = reading->lines->number;
    static const sleet_error too_long = {.message = "too long: a line may have 1 MiB"};
    bool is_json = input_starts_json(reading, line);
    if (reading->lines->cut && !is_json)
        return input_deliver(reading, INPUT_FAILED, number, &too_long);
    if (input_is_blank(line))
        return 0;
    if (reading->settings->match)
        return read_matches(reading, line);

    /* The header comes again where files have been joined. */
    input_text text = input_trim(line);
    if (input_length(text) == input_length(reading->header) &&
        memcmp(text.start, reading->header_text, input_length(text)) == 0)
        return input_count(&reading->decorations, number), 0;
    int status = reading->kind == INPUT_UNSEEN ? input_find_shape(reading, line) : 0;
    if (status != 0 || reading->kind == INPUT_UNSEEN)
        return status;
    return is_json ? input_read_json(reading, text) : read_row(reading, line);
}

/* Most files are a bare ID on each line, as long as the last, whose end then needs no search.
 * Returns 1 if the line is no bare ID. */
static int read_bare_ids(input_reading *reading, const char *first, size_t length)
{
    input_lines *lines = reading->lines;
    for (const char *at = first;; at += length + 1) {
        int64_t id = sleet_parse(at, length, reading->settings->form, NULL);
        if (id < 0 || id > reading->settings->highest)
            return at == first;
        lines->number += at != first;
        lines->start = (size_t)(at - lines->buffer) + length + 1;
        if (input_deliver(reading, id, lines->number, NULL) != 0)
            return INPUT_FAILED;
        if (lines->any_return || lines->end - lines->start <= length || at[2 * length + 1] != '\n')
            return 0;
    }
}

static int read_next(input_reading *reading)
{
    input_text line;
    bool is_rest = reading->lines->cut;
    int status = input_next_line(reading->lines, &line);
    /* In a form with letters, the header might pass for an ID. */
    if (status != 0 || (reading->kind == INPUT_LIST && !is_rest &&
                        input_length(line) != input_length(reading->header) &&
                        (status = read_bare_ids(reading, line.start, input_length(line))) <= 0))
        return status;
    if (reading->json_start)
        return input_read_json(reading, line);
    return is_rest ? 0 : read_line(reading, line);
}

static void report(const input_reading *reading, input_tally these, const char *what)
{
    if (these.count > 0)
        input_say(reading->lines, these.first, "%s (%" PRIu64 " in all)", what, these.count);
}

static int finish(input_reading *reading)
{
    if (reading->kind == INPUT_UNSEEN && !reading->column && reading->titles.count > 0 &&
        input_refuse_line(reading, reading->titles.first, input_text_of(reading->first_title.text)))
        return INPUT_FAILED;
    report(reading, reading->decorations, "skipped as a rule, a footer or a repeated header");
    report(reading, reading->continuations, "read as part of a quoted cell above it");
    report(reading, reading->totals, "read as an ID, though it looks like a row of totals");
    report(reading, reading->unmatched, "skipped for having no match");
    report(reading, reading->partial, "the match is only a part of a longer number");
    report(reading, reading->bad, "skipped as unreadable");
    reading->sink->bad_lines += reading->bad.count;
    if (!reading->any_id)
        cli_say("%s holds no IDs", reading->lines->name);
    return reading->any_id || reading->bad.count == 0 ? 0 : INPUT_FAILED;
}

bool input_read(const char *path, const input_settings *settings, input_sink *sink)
{
    /* The rarer a separator is in running text, the earlier it is tried. */
    input_reading reading = {.settings = settings, .sink = sink, .separators = "\t;|, "};
    reading.header = input_text_of(reading.header_text);
    if (!(reading.lines = input_open_lines(path)))
        return false;
    int status = 0;
    while (status == 0)
        status = read_next(&reading);
    bool finished = input_finish_json(&reading, status) == 0 && finish(&reading) == 0;
    input_close_lines(reading.lines);
    return finished;
}
