#include "shape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "cells.h"

/* The rarer in running text, the earlier. */
static const char all_separators[] = "\t;|, ";

/* What became of a line, unless it is INPUT_FAILED. */
enum { TITLE, HEADER, DATA };

typedef struct {
    input_lines *lines;
    const input_settings *settings;
    input_shape *shape;
    char separators[sizeof all_separators];
    unsigned titles;
    uint64_t first_title;
    uint64_t last_title;
    input_excerpt first_text;
} search;

/* One line, cut at one separator. */
typedef struct {
    size_t width;
    size_t named;      /* the cell, from 1, that has the wanted name; or 0 */
    size_t resembling; /* how many cells resemble IDs */
    size_t candidate;  /* the first of those, from 1 */
    bool in_quotes;
} survey;

bool input_is_blank(input_text line)
{
    return input_has_only(input_trim(line), " \t,;|\"");
}

bool input_is_decoration(input_text line)
{
    line = input_trim(line);
    if (input_has_only(line, "-+=|: "))
        return memmem(line.start, input_length(line), "--", 2) ||
               memmem(line.start, input_length(line), "==", 2);
    if (input_length(line) >= 3 && memcmp(line.start, "```", 3) == 0)
        return input_has_only(line, "`abcdefghijklmnopqrstuvwxyz");
    if (*line.start != '(')
        return false;
    do
        line.start++;
    while (line.start < line.end && isdigit((unsigned char)*line.start));
    return input_equals(line, " rows)") || input_equals(line, " row)");
}

bool input_is_header(const input_shape *shape, input_text line)
{
    line = input_trim(line);
    return input_length(line) == shape->header_length &&
           memcmp(line.start, shape->header, shape->header_length) == 0;
}

static input_text header_of(const input_shape *shape)
{
    return (input_text){shape->header, shape->header + shape->header_length};
}

static bool is_id(const search *state, input_text text)
{
    return sleet_parse(text.start, input_length(text), state->settings->form, NULL) >= 0;
}

static bool has_wanted_name(const search *state, input_text cell)
{
    const char *name = state->settings->column;
    return input_equals(cell, name ? name : "id");
}

static survey survey_line(const search *state, input_text line, char separator)
{
    survey result = {0};
    input_cells cells = input_cells_of(line, separator);
    for (input_text cell; input_next_cell(&cells, &cell);) {
        result.width++;
        if (has_wanted_name(state, cell))
            result.named = result.named ? result.named : result.width;
        else if (input_resembles_id(cell, state->settings->form) && result.resembling++ == 0)
            result.candidate = result.width;
    }
    result.in_quotes = cells.in_quotes;
    return result;
}

/* Counted from 1. Empty if there is no such cell. */
static input_text cell_at(input_text line, char separator, size_t position)
{
    input_cells cells = input_cells_of(line, separator);
    for (input_text cell; position > 0 && input_next_cell(&cells, &cell);)
        if (--position == 0)
            return cell;
    return (input_text){line.end, line.end};
}

static void choose_table(search *state, char separator, size_t position)
{
    state->shape->kind = INPUT_TABLE;
    state->shape->separator = separator;
    state->shape->column = position - 1;
}

/* Not by spaces: "Sorted by id" is a title. choose_column sees to tables that spaces align. */
static bool find_header(search *state, input_text line)
{
    if (has_wanted_name(state, input_unwrap_line(line))) {
        state->shape->kind = INPUT_LIST;
        return true;
    }
    for (const char *separator = state->separators; *separator && *separator != ' '; separator++) {
        survey found = survey_line(state, line, *separator);
        if (found.named && !is_id(state, cell_at(line, *separator, found.candidate))) {
            state->shape->width = found.width;
            choose_table(state, *separator, found.named);
            return true;
        }
    }
    return false;
}

/* The cell of this line, from 1, that should hold the ID; or 0. */
static size_t choose_column(const search *state, input_text line, char separator)
{
    if (state->settings->position)
        return state->settings->position;
    survey found = survey_line(state, line, separator);
    survey header = survey_line(state, header_of(state->shape), separator);
    if (header.named == 1 || (header.named && header.width == found.width))
        return header.named;
    return !state->settings->column && found.resembling == 1 ? found.candidate : 0;
}

static bool find_row(search *state, input_text line)
{
    for (const char *separator = state->separators; *separator; separator++) {
        if (survey_line(state, line, *separator).width < 2)
            continue;
        size_t position = choose_column(state, line, *separator);
        if (is_id(state, cell_at(line, *separator, position))) {
            choose_table(state, *separator, position);
            return true;
        }
    }
    return false;
}

static bool starts_json(input_text line)
{
    line = input_trim(line);
    if (*line.start != '[')
        return *line.start == '{';
    line = input_trim((input_text){line.start + 1, line.end});
    if (line.start == line.end || *line.start == '{')
        return true;
    return line.end[-1] == ']' && !isalpha((unsigned char)*line.start);
}

/* A damaged ID must not pass for a title because it happens to come first. */
static bool is_title(const search *state, input_text line)
{
    line = input_unwrap_line(line);
    bool has_word = false;
    for (const char *at = line.start; at < line.end; at++) {
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return false;
        has_word |= at > line.start && at[-1] == ' ' && isalpha((unsigned char)*at);
    }
    if (input_resembles_id(line, state->settings->form))
        return false;
    while (line.start < line.end && strchr("+-.", *line.start))
        line.start++;
    return has_word || line.start == line.end || !isdigit((unsigned char)*line.start);
}

/* 0 for a line of one value. In 1,2316E+18 and 890,399,407 the commas belong to the number. */
static char likely_separator(const search *state, input_text line)
{
    if (!state->settings->position && input_has_only(input_unwrap_line(line), "0123456789,E+") &&
        survey_line(state, line, ',').resembling < 2)
        return 0;
    const char *separator = state->separators;
    while (*separator && survey_line(state, line, *separator).width < 2)
        separator++;
    return *separator;
}

/* Says why a line that is no title holds no ID either. */
static int refuse_line(const search *state, uint64_t number, input_text line)
{
    const input_settings *settings = state->settings;
    if (settings->column && !settings->position)
        return input_fail(state->lines, number, "no header names a column '%.64s'; found '%s'",
                          settings->column,
                          input_excerpt_of(state->titles ? header_of(state->shape) : line).text);

    input_text value = input_unwrap_line(line);
    char separator = likely_separator(state, line);
    if (separator) {
        survey found = survey_line(state, line, separator);
        if (!settings->position && found.resembling > 1)
            return input_fail(state->lines, number,
                              "%zu columns could hold the IDs; choose one with --column",
                              found.resembling);
        if (!settings->position && found.resembling == 0)
            return input_fail(state->lines, number,
                              "nothing in '%s' looks like an ID; --column says where it should be",
                              input_excerpt_of(line).text);
        value = cell_at(line, separator, settings->position ? settings->position : found.candidate);
    }
    if (settings->position > 1 && (!separator || input_length(value) == 0))
        return input_fail(state->lines, number, "there is nothing in column %zu",
                          settings->position);
    sleet_error error = {.message = "no ID was found"};
    input_parse(value, settings, &error);
    return input_fail(state->lines, number, "%s", error.message);
}

/* Excel's first line, such as "sep=;". */
static bool take_separator(search *state, input_text line)
{
    const char *at = input_trim(line).start;
    if (line.end - at != 5 || memcmp(at, "sep=", 4) != 0 || !at[4])
        return false;
    snprintf(state->separators, sizeof state->separators, "%c", at[4]);
    return true;
}

static int classify(search *state, input_text line)
{
    const input_settings *settings = state->settings;
    if (take_separator(state, line) || input_is_decoration(line))
        return TITLE;
    if (!settings->position && starts_json(line)) {
        state->shape->kind = INPUT_JSON;
        return DATA;
    }
    if (!settings->position && find_header(state, line))
        return HEADER;
    if ((!settings->column || settings->position == 1) && is_id(state, input_unwrap_line(line))) {
        state->shape->kind = INPUT_LIST;
        return DATA;
    }
    if (find_row(state, line))
        return DATA;
    if (!is_title(state, line))
        return refuse_line(state, state->lines->number, line);
    for (const char *separator = state->separators; *separator && *separator != ' '; separator++)
        if (survey_line(state, line, *separator).in_quotes)
            return input_fail(state->lines, state->lines->number,
                              "a quote is left open above the first ID");
    return TITLE;
}

static void keep_title(search *state, input_text line)
{
    line = input_trim(line);
    state->last_title = state->lines->number;
    if (state->titles++ == 0) {
        state->first_title = state->last_title;
        state->first_text = input_excerpt_of(line);
    }
    if (input_is_decoration(line))
        return;
    input_shape *shape = state->shape;
    size_t length = input_length(line);
    shape->header_length = length < sizeof shape->header ? length : sizeof shape->header;
    memcpy(shape->header, line.start, shape->header_length);
}

static void report_choices(const search *state, input_text line, int outcome)
{
    const input_shape *shape = state->shape;
    if (state->titles == 1)
        input_say(state->lines, state->first_title, "skipped as a header or title: '%s'",
                  state->first_text.text);
    else if (state->titles > 1)
        input_say(state->lines, state->first_title,
                  "skipped as a title and header, down to line %" PRIu64 ": '%s'",
                  state->last_title, state->first_text.text);

    if (shape->kind == INPUT_TABLE && !state->settings->column)
        input_say(state->lines, state->lines->number,
                  "reading IDs from column %zu; --column chooses another", shape->column + 1);
    /* In the forms that have letters, many words are IDs. */
    input_text value = input_unwrap_line(line);
    if (shape->kind == INPUT_LIST && outcome == DATA && input_length(value) > 1 &&
        input_has_only((input_text){value.start + 1, value.end}, "abcdefghijklmnopqrstuvwxyz"))
        input_say(state->lines, state->lines->number,
                  "'%s' is read as an ID; if it is a header, name it with --column",
                  input_excerpt_of(value).text);
}

/* A column named id may hold row numbers, and an audit of those would find nothing. */
static int find_first_row(const search *state, input_text *line)
{
    const input_shape *shape = state->shape;
    int status = input_next_line(state->lines, line);
    if (status != 0 || shape->kind != INPUT_TABLE || state->settings->column)
        return status;
    input_text chosen = cell_at(*line, shape->separator, shape->column + 1);
    survey found = survey_line(state, *line, shape->separator);
    if (found.width != shape->width || !is_id(state, chosen) ||
        input_resembles_id(chosen, state->settings->form) ||
        !is_id(state, cell_at(*line, shape->separator, found.candidate)))
        return 0;
    return input_fail(state->lines, state->lines->number,
                      "column %zu is named id, but column %zu looks more like IDs; choose one with "
                      "--column",
                      shape->column + 1, found.candidate);
}

int input_find_shape(input_lines *lines, const input_settings *settings, input_shape *shape,
                     input_text *line)
{
    search state = {.lines = lines, .settings = settings, .shape = shape};
    memcpy(state.separators, all_separators, sizeof all_separators);

    int outcome = TITLE;
    while (outcome == TITLE) {
        int status = state.titles > INPUT_TITLES_MAX ? INPUT_END : input_next_line(lines, line);
        if (status == INPUT_END && state.titles > 0)
            return refuse_line(&state, state.first_title, input_text_of(state.first_text.text));
        if (status != 0)
            return status;
        if (input_is_blank(*line))
            continue;
        outcome = classify(&state, *line);
        if (outcome == INPUT_FAILED)
            return INPUT_FAILED;
        if (outcome != DATA)
            keep_title(&state, *line);
    }
    report_choices(&state, *line, outcome);
    return outcome == HEADER ? find_first_row(&state, line) : 0;
}
