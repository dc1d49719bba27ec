#include <ctype.h>
#include <inttypes.h>

#include "input.h"

enum { TITLES_MAX = 32 };

/* One line, cut at one separator. */
typedef struct {
    size_t width;
    size_t named;      /* the cell, from 1, that has the wanted name; or 0 */
    size_t last_named; /* another than `named`, if two cells have that name */
    size_t fitting;    /* how many cells resemble IDs, and are not too large for the layout */
    size_t candidate;  /* the first of those, from 1 */
    bool in_quotes;
} survey;

static int64_t value_of(const input_reading *reading, input_text text)
{
    const input_settings *settings = reading->settings;
    return settings->times ? input_parse_time(text, settings->times, &(sleet_error){0})
                           : sleet_parse(text.start, input_length(text), settings->form, NULL);
}

static bool has_value(const input_reading *reading, input_text line, char separator,
                      size_t position)
{
    return value_of(reading, input_cell_at(input_cut(reading, line, separator), position)) >= 0;
}

static bool is_wanted(const input_settings *settings, input_text name)
{
    return settings->column ? input_equals(name, settings->column)
                            : !settings->times && input_equals(name, "id");
}

static survey survey_line(const input_reading *reading, input_text line, char separator)
{
    const input_settings *settings = reading->settings;
    survey result = {0};
    input_cells cells = input_cut(reading, line, separator);
    for (input_text cell; input_next_cell(&cells, &cell);) {
        result.width++;
        if (is_wanted(settings, cell))
            result.last_named = result.width;
        else if (!settings->times && input_resembles_id(cell, settings) &&
                 value_of(reading, cell) <= settings->highest && result.fitting++ == 0)
            result.candidate = result.width;
        result.named = result.named ? result.named : result.last_named;
    }
    result.in_quotes = cells.in_quotes;
    return result;
}

/* Not by spaces: "Sorted by id" is a title. find_row sees to tables that spaces align. */
static bool find_header(input_reading *reading, input_text line)
{
    bool is_list = is_wanted(reading->settings, input_unwrap_line(line));
    reading->column = is_list && !reading->settings->times;
    for (const char *at = reading->separators; !reading->column && *at && !input_is_spacing(*at);
         at++) {
        survey found = survey_line(reading, line, *at);
        if (found.named && found.width > 1 && !has_value(reading, line, *at, found.candidate)) {
            reading->separator = *at;
            reading->column = found.named;
        }
    }
    reading->column = reading->column ? reading->column : is_list;
    return reading->column;
}

static bool find_row(input_reading *reading, input_text line)
{
    const input_settings *settings = reading->settings;
    for (const char *at = reading->separators; *at; at++) {
        survey found = survey_line(reading, line, *at);
        survey header = survey_line(reading, reading->header, *at);
        bool is_named = header.named == 1 || (header.named && header.width == found.width);
        size_t column = settings->position                        ? settings->position
                        : is_named                                ? header.named
                        : !settings->column && found.fitting == 1 ? found.candidate
                                                                  : 0;
        bool fits = has_value(reading, line, *at, column);
        /* A space may lie within a time, which is then whole only if it ends the row, or the header
         * has as many cells. Under a header that names it, a bad time is still a row. */
        if (settings->times && input_is_spacing(*at))
            fits = header.width == found.width ? fits || is_named
                                               : fits && column == found.width && !is_named;
        if (found.width >= 2 && fits) {
            reading->separator = *at;
            reading->column = column;
            return true;
        }
    }
    return false;
}

/* The first separator that cuts the line, or 0. */
static char likely_separator(const input_reading *reading, input_text line, survey *found)
{
    const char *at = reading->separators;
    while (*at && (*found = survey_line(reading, line, *at)).width < 2 && !found->in_quotes)
        at++;
    /* Spaces may lie within a time. */
    return (char)(reading->settings->times && input_is_spacing(*at) &&
                          reading->settings->position < 2
                      ? 0
                      : *at);
}

/* Unless --column names the header, one line may be it. A word for a missing time is no header: to
 * skip it would give each row the next one's ID. */
static bool heads_times(const input_reading *reading, input_text line)
{
    static const char *const missing[] = {"null", "none",     "nil",       "nan",     "nat",  "na",
                                          "n/a",  "infinity", "undefined", "unknown", "never"};
    size_t position = reading->settings->position;
    if (input_is_named(reading->settings))
        return true;
    char separator = likely_separator(reading, line, &(survey){0});
    input_text name = separator || position > 1
                          ? input_cell_at(input_cut(reading, line, separator), position)
                          : input_unwrap_line(line);
    bool is_name =
        input_length(name) > 0 && (isalpha((unsigned char)*name.start) || *name.start & 0x80);
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
        is_name &= !input_equals(name, missing[i]);
    for (const char *at = name.start; at < name.end; at++)
        is_name &= !isdigit((unsigned char)*at);
    return is_name && input_length(reading->header) == 0;
}

/* A damaged ID must not pass for a title because it happens to come first. */
static bool is_title(const input_reading *reading, input_text line)
{
    for (const char *at = reading->separators; *at && !input_is_spacing(*at); at++)
        if (survey_line(reading, line, *at).in_quotes)
            return false;
    line = input_unwrap_line(line);
    bool has_word = false;
    for (const char *at = line.start; at < line.end; at++) {
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return false;
        has_word |= at > line.start && at[-1] == ' ' && isalpha((unsigned char)*at);
    }
    while (line.start < line.end && strchr("+-.", *line.start))
        line.start++;
    return !input_resembles_id(line, reading->settings) &&
           (has_word || line.start == line.end || !isdigit((unsigned char)*line.start));
}

/* A doubt about the column cannot be skipped. */
int input_refuse_line(input_reading *reading, uint64_t number, input_text line)
{
    const input_settings *settings = reading->settings;
    if (input_is_named(settings))
        return input_fail(reading->lines, number, "no header names a column '%.64s'; found '%s'",
                          settings->column,
                          input_excerpt_of(reading->titles.count ? reading->header : line).text);
    /* In 1,2316E+18 and 890,399,407 the commas belong to the number. */
    input_text value = input_unwrap_line(line);
    bool is_number =
        !settings->position && !settings->times && input_has_only(value, "0123456789,E+");
    survey found = {0};
    char separator = likely_separator(reading, line, &found);
    if (found.in_quotes)
        return input_fail(reading->lines, number,
                          "a quote is left open above the first %s; try --column NAME",
                          input_noun(settings));
    if (!settings->position && found.fitting > 1)
        return input_fail(reading->lines, number, "%zu columns could hold the IDs; give --column",
                          found.fitting);

    sleet_error error = {.message = "the columns cannot be told apart; give --column a name"};
    if (!is_number && (separator || settings->position > 1))
        value = input_cell_at(input_cut(reading, line, separator),
                              settings->position ? settings->position : found.candidate);
    if (settings->times && (input_length(value) == 0 || !isdigit((unsigned char)*value.start)))
        (void)input_refuse(&error,
                           "'%s' is not a time; in a table or below a title, --column names the "
                           "times by their header" INPUT_TIME_ADVICE,
                           input_excerpt_of(input_length(value) > 0 ? value : line).text);
    else if (input_length(value) > 0)
        input_parse(value, settings, &error);
    else
        (void)input_refuse(&error, "nothing in '%s' looks like an ID; check --column and --layout",
                           input_excerpt_of(line).text);
    return input_deliver(reading, INPUT_FAILED, number, &error);
}

static int keep_title(input_reading *reading, input_text line)
{
    input_count(&reading->titles, reading->lines->number);
    if (reading->titles.count == 1)
        reading->first_title = input_excerpt_of(input_trim(line));
    reading->header.end = mempcpy(reading->header_text, line.start, input_length(line));
    reading->blanks.count = reading->empty_rows.count = 0;
    return reading->titles.count > TITLES_MAX && !reading->column ? INPUT_END : 0;
}

static int keep_header(input_reading *reading, input_text line)
{
    uint64_t number = reading->lines->number;
    int status =
        reading->separator
            ? input_finish_row(reading->lines, input_cut(reading, line, reading->separator), &line)
            : 0;
    if (status != 0)
        return status == INPUT_FAILED
                   ? status
                   : input_fail(reading->lines, number, "a quote is left open in the header");
    reading->width = reading->separator ? survey_line(reading, line, reading->separator).width : 0;
    return keep_title(reading, line);
}

/* Tells of each choice, now that the first row is there. */
static int settle(input_reading *reading, input_text line, bool is_json)
{
    const input_lines *lines = reading->lines;
    reading->kind = is_json ? INPUT_JSON : reading->separator ? INPUT_TABLE : INPUT_LIST;
    const input_settings *settings = reading->settings;
    if (settings->times && !input_is_named(settings) && input_length(reading->header) > 0)
        input_say(lines, reading->titles.last, "read as a header: '%s'",
                  input_excerpt_of(reading->header).text);
    else if (reading->titles.count > (settings->times != NULL))
        input_say(lines, reading->titles.first,
                  "skipped as a header or title: '%s' (%" PRIu64 " in all)",
                  reading->first_title.text, reading->titles.count);
    /* In the forms that have letters, many words are IDs. */
    input_text value = input_unwrap_line(line);
    if (reading->kind == INPUT_LIST && !reading->column && input_length(value) > 1 &&
        input_has_only((input_text){value.start + 1, value.end}, "abcdefghijklmnopqrstuvwxyz"))
        input_say(lines, lines->number, "'%s' is read as an ID; if it is a header, give --column",
                  input_excerpt_of(value).text);
    if (reading->kind != INPUT_TABLE)
        return 0;

    survey header = survey_line(reading, reading->header, reading->separator);
    if (settings->times && !settings->position && header.named != header.last_named)
        return input_fail(lines, reading->titles.last,
                          "two columns are named '%.64s'; give --column the number of one",
                          settings->column);

    /* A header may have been typed above the rows, with another separator. */
    char above = reading->separator;
    for (const char *at = reading->separators; *at && !input_is_spacing(*at); at++)
        if (!has_value(reading, line, reading->separator, reading->column) &&
            has_value(reading, line, *at, reading->column) &&
            survey_line(reading, line, *at).width == reading->width)
            reading->separator = *at;
    if (reading->settings->column)
        return 0;
    survey found = survey_line(reading, line, reading->separator);
    bool has_header = reading->width || found.in_quotes || header.width == found.width;
    input_text name =
        input_cell_at(input_cut(reading, reading->header, above), has_header ? reading->column : 0);
    input_say(lines, lines->number, "reading IDs from column %zu%s%s; --column chooses another",
              reading->column, input_length(name) ? ", " : "", input_excerpt_of(name).text);
    return 0;
}

int input_refuse_rival(input_reading *reading, uint64_t number, input_text row)
{
    input_cells cells = input_cut(reading, row, reading->separator);
    size_t column = 1;
    for (input_text cell; input_next_cell(&cells, &cell); column++) {
        if (column == reading->column)
            continue;
        if (input_is_likely_id(cell, reading->settings))
            return input_fail(reading->lines, number,
                              "column %zu looks more like IDs than column %zu does; give --column",
                              column, reading->column);
        if (reading->sink->is_audit)
            input_pass_over(reading, cell, number);
    }
    return 0;
}

bool input_starts_json(const input_reading *reading, input_text line)
{
    if (reading->kind != INPUT_JSON && (reading->kind != INPUT_UNSEEN || reading->column ||
                                        reading->settings->position || reading->settings->match))
        return false;
    line = input_trim(line);
    if (line.start == line.end || *line.start != '[')
        return line.start < line.end && *line.start == '{';
    /* "[INFO] 5" and "[2024-04-30] 5" are rows of a table. */
    line = input_trim((input_text){line.start + 1, line.end});
    return line.start == line.end || *line.start == '{' || reading->lines->cut ||
           ((line.end[-1] == ']' || line.end[-1] == ',') && !isalpha((unsigned char)*line.start));
}

int input_find_shape(input_reading *reading, input_text line)
{
    const input_settings *settings = reading->settings;
    input_text text = input_trim(line);
    if (input_decorates(reading, line))
        return input_count(&reading->decorations, reading->lines->number), 0;
    if (reading->column || input_starts_json(reading, line))
        return settle(reading, line, !reading->column);
    /* Excel's first line, such as "sep=;". */
    if (line.end - text.start == 5 && memcmp(text.start, "sep=", 4) == 0 && text.start[4]) {
        snprintf(reading->separators, sizeof reading->separators, "%c", text.start[4]);
        return settings->times ? 0 : keep_title(reading, text);
    }
    if (!settings->position && find_header(reading, line))
        return keep_header(reading, line);
    /* The table first: under --column 1, the comma of "10:00:00,7" parts two cells. */
    bool may_be_list = !settings->column || settings->position == 1;
    if ((settings->times && find_row(reading, line)) ||
        (may_be_list && value_of(reading, input_unwrap_line(line)) >= 0) || find_row(reading, line))
        return settle(reading, line, false);
    /* The column may lie beyond a cell that goes on in the next line. */
    if (settings->position && survey_line(reading, line, ',').in_quotes) {
        reading->separator = ',';
        reading->column = settings->position;
        return settle(reading, line, false);
    }
    if (!(settings->times ? heads_times : is_title)(reading, line))
        return input_refuse_line(reading, reading->lines->number, line);
    if (!settings->times || !settings->position)
        return keep_title(reading, line);
    reading->separator = likely_separator(reading, line, &(survey){0});
    reading->column = reading->separator ? settings->position : 0;
    return keep_header(reading, line);
}
