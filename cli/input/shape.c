/* Works out from a file's first lines where its IDs stand. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "reading.h"

enum { TITLES_MAX = 32 };

/* One line, cut at one separator. */
typedef struct {
    size_t width;
    size_t named;     /* the cell, from 1, that has the wanted name; or 0 */
    size_t fitting;   /* how many cells resemble IDs, and are not too large for the layout */
    size_t candidate; /* the first of those, from 1 */
    bool in_quotes;
} survey;

static int64_t id_of(const input_reading *reading, input_text text)
{
    return sleet_parse(text.start, input_length(text), reading->settings->form, NULL);
}

static bool has_id(const input_reading *reading, input_text line, char separator, size_t position)
{
    return id_of(reading, input_cell_at(line, separator, position)) >= 0;
}

static survey survey_line(const input_reading *reading, input_text line, char separator)
{
    const input_settings *settings = reading->settings;
    survey result = {0};
    input_cells cells = input_cells_of(line, separator);
    for (input_text cell; input_next_cell(&cells, &cell);) {
        result.width++;
        if (input_equals(cell, settings->column ? settings->column : "id"))
            result.named = result.named ? result.named : result.width;
        else if (input_resembles_id(cell, settings) && id_of(reading, cell) <= settings->highest &&
                 result.fitting++ == 0)
            result.candidate = result.width;
    }
    result.in_quotes = cells.in_quotes;
    return result;
}

/* Not by spaces: "Sorted by id" is a title. find_row sees to tables that spaces align. */
static bool find_header(input_reading *reading, input_text line)
{
    const char *name = reading->settings->column;
    reading->column = input_equals(input_unwrap_line(line), name ? name : "id");
    for (const char *at = reading->separators; !reading->column && *at && *at != ' '; at++) {
        survey found = survey_line(reading, line, *at);
        if (found.named && !has_id(reading, line, *at, found.candidate)) {
            reading->width = found.width;
            reading->separator = *at;
            reading->column = found.named;
        }
    }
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
        if (found.width >= 2 && has_id(reading, line, *at, column)) {
            reading->separator = *at;
            reading->column = column;
            return true;
        }
    }
    return false;
}

/* A damaged ID must not pass for a title because it happens to come first. */
static bool is_title(const input_reading *reading, input_text line)
{
    for (const char *at = reading->separators; *at && *at != ' '; at++)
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
    if (settings->column && !settings->position)
        return input_fail(reading->lines, number, "no header names a column '%.64s'; found '%s'",
                          settings->column,
                          input_excerpt_of(reading->titles.count ? reading->header : line).text);
    /* In 1,2316E+18 and 890,399,407 the commas belong to the number. */
    input_text value = input_unwrap_line(line);
    bool is_number = !settings->position && input_has_only(value, "0123456789,E+");
    const char *at = reading->separators;
    survey found = {0};
    while (*at && (found = survey_line(reading, line, *at)).width < 2 && !found.in_quotes)
        at++;
    if (found.in_quotes)
        return input_fail(reading->lines, number,
                          "a quote is left open above the first ID; try --column NAME");
    if (!settings->position && found.fitting > 1)
        return input_fail(reading->lines, number, "%zu columns could hold the IDs; give --column",
                          found.fitting);

    sleet_error error = {.message = "no ID was found"};
    if (!is_number && (*at || settings->position > 1))
        value = input_cell_at(line, *at, settings->position ? settings->position : found.candidate);
    if (input_length(value) > 0)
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
        reading->first_title = input_excerpt_of(line);
    size_t length = input_length(line), room = sizeof reading->header_text;
    reading->header.end = mempcpy(reading->header_text, line.start, length < room ? length : room);
    return reading->titles.count > TITLES_MAX && !reading->column ? INPUT_END : 0;
}

/* Tells of each choice, now that the first row is there. */
static int settle(input_reading *reading, input_text line, bool is_json)
{
    const input_lines *lines = reading->lines;
    reading->kind = is_json ? INPUT_JSON : reading->separator ? INPUT_TABLE : INPUT_LIST;
    if (reading->titles.count > 0)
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

    /* A header may have been typed above the rows, with another separator. */
    char above = reading->separator;
    for (const char *at = reading->separators; *at && *at != ' '; at++)
        if (!has_id(reading, line, reading->separator, reading->column) &&
            has_id(reading, line, *at, reading->column) &&
            survey_line(reading, line, *at).width == reading->width)
            reading->separator = *at;
    if (reading->settings->column)
        return 0;
    survey found = survey_line(reading, line, reading->separator);
    size_t names = survey_line(reading, reading->header, above).width;
    bool has_header = reading->width || found.in_quotes || names == found.width;
    input_text name = input_cell_at(reading->header, above, has_header ? reading->column : 0);
    input_say(lines, lines->number, "reading IDs from column %zu%s%s; --column chooses another",
              reading->column, input_length(name) ? ", " : "", input_excerpt_of(name).text);

    /* A column named id may hold row numbers, and an audit of those would find nothing. */
    value = input_cell_at(line, reading->separator, reading->column);
    if (found.width != reading->width || id_of(reading, value) < 0 ||
        input_resembles_id(value, reading->settings) ||
        !has_id(reading, line, reading->separator, found.candidate))
        return 0;
    return input_fail(lines, lines->number,
                      "column %zu is named id, but column %zu looks more like IDs; give --column",
                      reading->column, found.candidate);
}

int input_find_shape(input_reading *reading, input_text line)
{
    const input_settings *settings = reading->settings;
    input_text text = input_trim(line);
    if (input_is_decoration(line))
        return input_count(&reading->decorations, reading->lines->number), 0;
    if (reading->column || input_starts_json(reading, line))
        return settle(reading, line, !reading->column);
    /* Excel's first line, such as "sep=;". */
    if (line.end - text.start == 5 && memcmp(text.start, "sep=", 4) == 0 && text.start[4]) {
        snprintf(reading->separators, sizeof reading->separators, "%c", text.start[4]);
        return keep_title(reading, text);
    }
    if (!settings->position && find_header(reading, line))
        return keep_title(reading, text);
    bool may_be_list = !settings->column || settings->position == 1;
    if ((may_be_list && id_of(reading, input_unwrap_line(line)) >= 0) || find_row(reading, line))
        return settle(reading, line, false);
    return is_title(reading, line) ? keep_title(reading, text)
                                   : input_refuse_line(reading, reading->lines->number, line);
}
