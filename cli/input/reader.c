#include "reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cells.h"
#include "common/report.h"
#include "json.h"
#include "shape.h"

/* In place of an ID: this line has none, and rightly so. */
enum { SKIPPED = INPUT_FAILED - 1 };

/* Lines of one kind, which the end of the file reports in one message. */
typedef struct {
    uint64_t count;
    uint64_t first;
} tally;

struct input_reader {
    const input_settings *settings;
    tally decorations;
    tally continuations;
    tally totals;
    uint64_t rounded; /* IDs in a row from the first that a spreadsheet may have rounded */
    bool any_exact;
    input_shape shape;
    input_lines lines;
};

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

input_reader *input_adopt(int descriptor, const char *name, const input_settings *settings)
{
    input_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        close(descriptor);
        return cli_fail(NULL, "%s: out of memory", name);
    }
    reader->settings = settings;
    reader->lines.name = name;
    reader->lines.encoding.descriptor = descriptor;
    return reader;
}

input_reader *input_open(const char *path, const input_settings *settings)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cli_fail(NULL, "cannot open %s: %s", input_name(path), strerror(errno));
    return input_adopt(descriptor, input_name(path), settings);
}

void input_close(input_reader *reader)
{
    close(reader->lines.encoding.descriptor);
    free(reader);
}

static void count_line(tally *lines, uint64_t number)
{
    if (lines->count++ == 0)
        lines->first = number;
}

/* These return an ID, or a negative code with `error` set; or INPUT_FAILED with it left empty. */

#define refuse(error, ...) \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), INPUT_FAILED)

static int64_t read_object(const input_reader *reader, input_text line, sleet_error *error)
{
    /* Where there is an id_str, the number beside it may have been through a double. */
    const char *key = reader->settings->column;
    input_text value;
    const char *fault = input_json_find(line, key ? key : "id_str", &value);
    if (!fault && !value.start && !key)
        fault = input_json_find(line, "id", &value);
    if (fault)
        return refuse(error, "%s", fault);
    if (!value.start)
        return refuse(error, "the object has no key '%.64s'; --column names the ID's key",
                      key ? key : "id");
    return input_parse(input_trim(value), reader->settings, error);
}

/* Reads on to the line in which a quoted cell ends. */
static int finish_cell(input_reader *reader, input_cells *cells, sleet_error *error)
{
    size_t length = 0;
    while (cells->in_quotes) {
        input_text line;
        int status = input_next_line(&reader->lines, &line);
        if (status == INPUT_FAILED) {
            error->message[0] = '\0';
            return INPUT_FAILED;
        }
        if (status == INPUT_END || (length += input_length(line) + 1) > INPUT_LINE_MAX)
            return refuse(error, "a quote is left open");
        count_line(&reader->continuations, reader->lines.number);
        input_continue_cells(cells, line);
        input_next_cell(cells, &line);
    }
    /* Two stray quotes would swallow the rows between them. */
    return cells->stray ? refuse(error, "a quote is left open") : 0;
}

/* A separator within a cell moves the cells after it, and may cut the ID itself short. */
static bool has_shifted(const input_shape *shape, size_t filled, bool resembles_id)
{
    if (shape->separator == ' ')
        return filled != shape->width && !resembles_id;
    return filled > shape->width && !(shape->column == 0 && resembles_id);
}

static bool is_total(input_text cell)
{
    return input_equals(cell, "total") || input_equals(cell, "grand total") ||
           input_equals(cell, "sum");
}

static int64_t read_row(input_reader *reader, input_text line, sleet_error *error)
{
    input_shape *shape = &reader->shape;
    input_cells cells = input_cells_of(line, shape->separator);
    int64_t id = INPUT_FAILED;
    bool resembles_id = false;
    size_t width = 0, filled = 0;
    for (input_text cell; input_next_cell(&cells, &cell);) {
        if (width == 0 && is_total(cell))
            count_line(&reader->totals, reader->lines.number);
        if (width++ == shape->column) {
            if (input_length(cell) == 0)
                return refuse(error, "column %zu, which should hold the ID, is empty", width);
            id = input_parse(cell, reader->settings, error);
            if (id < 0)
                return id;
            resembles_id = input_resembles_id(cell, reader->settings->form);
        }
        filled = input_length(cell) > 0 ? width : filled;
        if (cells.in_quotes && finish_cell(reader, &cells, error) != 0)
            return INPUT_FAILED;
    }
    if (id < 0)
        return refuse(error, "the row ends before column %zu", shape->column + 1);
    shape->width = shape->width ? shape->width : width;
    if (has_shifted(shape, filled, resembles_id))
        return refuse(error, "the row has %zu cells, not %zu, so its ID's place is in doubt",
                      filled, shape->width);
    return id;
}

static int64_t read_line(input_reader *reader, input_text line)
{
    uint64_t number = reader->lines.number;
    if (input_is_blank(line))
        return SKIPPED;
    if (input_is_decoration(line) || input_is_header(&reader->shape, line)) {
        count_line(&reader->decorations, number);
        return SKIPPED;
    }
    sleet_error error;
    int64_t id = reader->shape.kind == INPUT_JSON ? read_object(reader, line, &error)
                 : reader->shape.kind == INPUT_TABLE
                     ? read_row(reader, line, &error)
                     : input_parse(input_unwrap_line(line), reader->settings, &error);
    if (id < 0 && error.message[0])
        input_say(&reader->lines, number, "%s", error.message);
    return id < 0 ? INPUT_FAILED : id;
}

/* A spreadsheet keeps 15 digits, and may write zeros for the rest. */
static void watch_rounding(input_reader *reader, int64_t id)
{
    if (id >= 100000000000000000 && id % 1000 == 0)
        reader->rounded++;
    else
        reader->any_exact = true;
}

static void report_tally(const input_lines *lines, tally these, const char *what)
{
    if (these.count > 0)
        input_say(lines, these.first, "%s (%" PRIu64 " in all)", what, these.count);
}

static void report_end(const input_reader *reader)
{
    const input_lines *lines = &reader->lines;
    report_tally(lines, reader->decorations, "skipped as a rule, a footer or a repeated header");
    report_tally(lines, reader->continuations, "read as part of a quoted cell above it");
    report_tally(lines, reader->totals, "read as an ID, though it looks like a row of totals");
    if (!reader->any_exact && reader->rounded == 0)
        cli_say("%s holds no IDs", lines->name);
    /* One real ID in 125 may end so, but hardly three in a row. */
    if (!reader->any_exact && reader->rounded >= 3)
        cli_say("%s: every ID ends in 000; a spreadsheet may have dropped digits", lines->name);
}

static int64_t read_next(input_reader *reader, uint64_t *line_number)
{
    input_text line;
    int status = reader->shape.kind == INPUT_UNSEEN
                     ? input_find_shape(&reader->lines, reader->settings, &reader->shape, &line)
                     : input_next_line(&reader->lines, &line);
    if (status != 0)
        return status;
    *line_number = reader->lines.number;
    /* Most files are a bare ID on each line. In a form with letters, so might the header be. */
    if (reader->shape.kind == INPUT_LIST && input_length(line) != reader->shape.header_length) {
        int64_t id = sleet_parse(line.start, input_length(line), reader->settings->form, NULL);
        if (id >= 0 && id <= reader->settings->highest)
            return id;
    }
    return read_line(reader, line);
}

int64_t input_next(input_reader *reader, uint64_t *line_number)
{
    int64_t id;
    do
        id = read_next(reader, line_number);
    while (id == SKIPPED);
    if (id >= 0 && !reader->any_exact)
        watch_rounding(reader, id);
    if (id == INPUT_END)
        report_end(reader);
    return id;
}
