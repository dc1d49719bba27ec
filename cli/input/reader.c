#include "input.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/report.h"

static int read_matches(input_reading *reading, input_text line)
{
    uint64_t number = reading->lines->number;
    size_t offset = 0, matches = 0;
    int status = 0;
    sleet_error error;
    input_text value;
    while (!status && input_next_match(reading->settings->match, line, &offset, &value)) {
        matches++;
        if ((value.start > line.start && isdigit((unsigned char)value.start[-1])) ||
            (value.end < line.end && isdigit((unsigned char)*value.end)))
            input_count(&reading->partial, number);
        int64_t id = input_parse(value, reading->settings, &error);
        status = input_deliver(reading, id, number, &error);
    }
    if (!status && matches != 1 && reading->settings->times)
        return input_fail(reading->lines, number, "--match finds %zu times; a row needs one",
                          matches);
    if (matches == 0)
        input_count(&reading->unmatched, number);
    return status;
}

/* Spreadsheets quote cells between tabs or bars, and databases do not. So quotes are in doubt where
 * they hide just enough separators to make a whole row, or a second one. */
static bool quotes_may_be_text(const input_reading *reading, input_cells cells, size_t width)
{
    input_text row = cells.rest;
    if (reading->settings->quotes || !strchr("\t|", cells.separator) ||
        !memchr(row.start, '"', input_length(row)))
        return false;
    cells.is_plain = true;
    size_t plain = input_count_cells(cells);
    bool spans_lines =
        memchr(row.start, '\n', input_length(row)) || memchr(row.start, '\r', input_length(row));
    return plain > width && (plain == reading->width || (spans_lines && plain + 1 >= 2 * width));
}

static int64_t parse_row(input_reading *reading, input_text row, sleet_error *error)
{
    const input_settings *settings = reading->settings;
    input_cells cells = input_cut(reading, row, reading->separator), all = cells;
    input_text value = {0};
    size_t width = 0, filled = 0;
    for (input_text cell; input_next_cell(&cells, &cell);) {
        if (width == 0 && (input_equals(cell, "total") || input_equals(cell, "grand total") ||
                           input_equals(cell, "sum")))
            input_count(&reading->totals, reading->lines->number);
        value = ++width == reading->column ? cell : value;
        filled = input_length(cell) > 0 ? width : filled;
    }
    if (quotes_may_be_text(reading, all, width))
        return input_refuse(error, "its quotes may be mere text, as in a database's export; give "
                                   "--quotes none if they are, or --quotes csv");
    if (width < reading->column)
        return input_refuse(error, "the row ends before column %zu", reading->column);
    if (input_length(value) == 0 && !settings->times)
        return input_refuse(error, "the ID's cell, in column %zu, is empty", reading->column);
    int64_t id = input_parse(value, settings, error);
    reading->width = reading->width ? reading->width : width;

    /* A separator within a cell moves the cells after it, and may cut the value itself short. */
    bool by_spaces = input_is_spacing(reading->separator);
    if (id >= 0 && (by_spaces ? filled != reading->width : filled > reading->width) &&
        (settings->times ||
         !((by_spaces || reading->column == 1) && input_resembles_id(value, settings))))
        return input_refuse(error, "the row has %zu cells, not %zu, so its %s's place is in doubt",
                            filled, reading->width, input_noun(settings));
    return id;
}

/* Unless --column names the list, the 7 of "10:00:00,7" is a fraction or a second column. Fractions
 * show themselves by having one length, three digits or more, to which zeros pad them. */
static void note_comma(input_reading *reading, input_text row, uint64_t number)
{
    input_text tail = input_cell_at(input_cut(reading, row, ','), 2);
    if (input_length(tail) == 0 || !input_has_only(tail, "0123456789"))
        return;
    input_count(&reading->commas, number);
    reading->commas_uneven |= reading->comma_digits && reading->comma_digits != input_length(tail);
    reading->comma_digits = input_length(tail);
    reading->commas_padded |= *tail.start == '0' && input_length(tail) >= 3;
}

static int read_row(input_reading *reading, input_text row)
{
    uint64_t number = reading->lines->number;
    bool is_table = reading->kind == INPUT_TABLE;
    int status = is_table ? input_finish_row(reading->lines,
                                             input_cut(reading, row, reading->separator), &row)
                          : 0;
    if (status == INPUT_FAILED)
        return status;
    sleet_error error;
    int64_t id = status     ? input_refuse(&error,
                                           "a quote is left open, down to line %" PRIu64
                                           "; --quotes none takes quotes as text",
                                           reading->lines->number)
                 : is_table ? parse_row(reading, row, &error)
                 : reading->kind == INPUT_JSON
                     ? input_refuse(&error, "expected JSON, not '%s'", input_excerpt_of(row).text)
                     : input_parse(input_unwrap_line(row), reading->settings, &error);
    if (!status && id < reading->settings->lowest && input_decorates(reading, row)) {
        input_count(&reading->decorations, number);
        /* psql's "(2 rows)" comes straight after the last row, and missing times sort last. */
        return memmem(row.start, input_length(row), " rows)", 6) ? input_refuse_gaps(reading) : 0;
    }
    if (is_table && input_is_in_doubt(reading, id) && input_refuse_rival(reading, number, row))
        return INPUT_FAILED;
    if (id < 0)
        input_pass_over(reading, row, number);
    const input_times *times = reading->settings->times;
    if (times && !times->format && !is_table && !reading->column)
        note_comma(reading, row, number);
    if (id >= 0 && reading->sink->keep && reading->sink->keep(reading, row, reading->sink->context))
        return INPUT_FAILED;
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
    /* A list's "" is a row, even at its end. */
    if (input_is_blank(line) &&
        !(reading->settings->times && reading->kind == INPUT_LIST && *line.start == '"'))
        return input_count(input_has_only(line, " ") ? &reading->blanks : &reading->empty_rows,
                           number),
               0;
    if (reading->settings->match)
        return read_matches(reading, line);

    /* The header comes again where files have been joined. */
    input_text text = input_trim(line);
    if (input_is_same(text, input_trim(reading->header)))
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
        reading->any_value = true;
        reading->any_likely |= id >= reading->settings->lowest;
        if (!reading->sink->visit(id, lines->number, reading->sink->context))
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
    if (status != 0 || (reading->kind == INPUT_LIST && !is_rest && !reading->settings->times &&
                        input_length(line) != input_length(input_trim(reading->header)) &&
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

/* What only the whole file can tell of its times. */
static int judge_times(const input_reading *reading)
{
    const input_tally *remarks = reading->remarks, *dates = &remarks[INPUT_MS_OR_DATE];
    if (dates->count > 0 && dates->count >= remarks[INPUT_UNIX_MS].count)
        return input_fail(reading->lines, dates->first,
                          "the number is ambiguous: it may be Unix milliseconds, or a date and "
                          "time such as %%Y%%m%%d%%H%%M" INPUT_TIME_ADVICE);
    if (reading->commas.count > 0 && (reading->commas_uneven || !reading->commas_padded))
        return input_fail(reading->lines, reading->commas.first,
                          "the comma is ambiguous; give --column 1 if another column follows it, "
                          "or --time-format '%%F %%T,%%f' if a fraction does");
    report(reading, reading->commas, "the digits after the comma are read as a fraction");
    report(reading, remarks[INPUT_NO_ZONE],
           "a time with no zone is read as UTC; --zone names another");
    bool only_header = reading->kind == INPUT_UNSEEN && input_length(reading->header) > 0;
    return only_header && reading->sink->keep
               ? reading->sink->keep(reading, input_text_of(""), reading->sink->context)
               : 0;
}

static int finish(input_reading *reading)
{
    const input_settings *settings = reading->settings;
    bool lacks_column =
        reading->kind == INPUT_UNSEEN && !reading->column && reading->titles.count > 0;
    if ((lacks_column && (!settings->times || input_is_named(settings)) &&
         input_refuse_line(reading, reading->titles.first,
                           input_text_of(reading->first_title.text))) ||
        (settings->times && judge_times(reading)))
        return INPUT_FAILED;
    if (reading->rival_line && reading->any_value && input_is_in_doubt(reading, 0))
        return input_fail(reading->lines, reading->rival_line,
                          "this line looks more like an ID than any that was read; give --column "
                          "or --match");
    report(reading, reading->decorations, "skipped as a rule, a footer or a repeated header");
    report(reading, reading->continuations, "read as part of a quoted cell above it");
    report(reading, reading->totals, "read as an ID, though it looks like a row of totals");
    report(reading, reading->unmatched, "skipped for having no match");
    report(reading, reading->partial, "the match is only a part of a longer number");
    report(reading, reading->bad, "skipped as unreadable");
    reading->sink->bad_lines += reading->bad.count;
    if (!reading->any_value)
        cli_say("%s holds no %ss", reading->lines->name, input_noun(settings));
    return reading->any_value || reading->bad.count == 0 ? 0 : INPUT_FAILED;
}

bool input_read(const char *path, const input_settings *settings, input_sink *sink)
{
    input_reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return cli_fail(false, "out of memory");
    if (!(reading->lines = input_open_lines(path)))
        return free(reading), false;
    reading->settings = settings;
    reading->sink = sink;
    reading->json_path = (input_excerpt){"id"};
    reading->header = input_text_of(reading->header_text);
    /* The rarer a separator is in running text, the earlier it is tried. */
    snprintf(reading->separators, sizeof reading->separators, "%s",
             settings->times ? "\t;|,\f " : "\t;|, ");
    int status = 0;
    while (status == 0)
        status = read_next(reading);
    bool finished = input_finish_json(reading, status) == 0 && finish(reading) == 0;
    input_close_lines(reading->lines);
    free(reading);
    return finished;
}
