#include "table.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "common/report.h"
#include "input/cells.h"

enum { TITLES_MAX = 32, FIRST_CAPACITY = 4096 };

/* The rarer in running text, the earlier. Not the space, which times hold. */
static const char separators[] = "\t;|,";

typedef struct {
    backfill_table *table;
    input_lines *lines;
    char separator;
    size_t column; /* from 1; 0 until the header or the first row */
    size_t width;
    char *header;
    unsigned titles;
    uint64_t blank; /* the first of the empty rows since the last time, or 0 */
    bool told_zone, told_decoration, told_quotes;
} reading;

typedef struct {
    size_t width;
    size_t filled; /* the last cell that is not empty, from 1 */
    input_text cell;
} row_parts;

static row_parts split(input_text row, char separator, size_t column)
{
    row_parts parts = {.cell = {row.end, row.end}};
    input_cells cells = input_cells_of(row, separator);
    for (input_text cell; input_next_cell(&cells, &cell);) {
        parts.cell = ++parts.width == column ? cell : parts.cell;
        parts.filled = input_length(cell) > 0 ? parts.width : parts.filled;
    }
    return parts;
}

/* The first cell after `after` that has this name, from 1; or 0. */
static size_t find_name(input_text row, char separator, const char *name, size_t after)
{
    input_cells cells = input_cells_of(row, separator);
    size_t position = 0;
    for (input_text cell; input_next_cell(&cells, &cell);)
        if (++position > after && input_equals(cell, name))
            return position;
    return 0;
}

static void tell_once(const reading *file, bool *told, uint64_t number, const char *text)
{
    if (!*told)
        input_say(file->lines, number, "%s, here and below", text);
    *told = true;
}

/* ---- The header and the first row ------------------------------------------------------------ */

/* A word for a missing time is no header: to skip it would give each row the next one's ID. */
static bool is_name(input_text cell)
{
    static const char *const missing[] = {"null", "none", "nil", "nan",
                                          "nat",  "na",   "n/a", "infinity"};
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
        if (input_equals(cell, missing[i]))
            return false;
    for (const char *at = cell.start; at < cell.end; at++)
        if (isdigit((unsigned char)*at))
            return false;
    return input_length(cell) > 0 && (isalpha((unsigned char)*cell.start) || *cell.start & 0x80);
}

static void find_column(reading *file, input_text line)
{
    const backfill_table *table = file->table;
    file->separator = ',';
    file->column = table->position ? table->position : 1;
    for (const char *at = separators; table->column && *at; at++) {
        size_t column = table->position ? table->position : find_name(line, *at, table->column, 0);
        size_t width = split(line, *at, 0).width;
        if (column > 0 && width >= column && (width > 1 || !at[1])) {
            file->separator = *at;
            file->column = column;
            return;
        }
    }
    if (table->column && !table->position)
        file->column = 0;
}

/* Several files must make one table, if they are printed as one. */
static int join_table(const reading *file)
{
    backfill_table *table = file->table;
    if (table->width == 0) {
        table->separator = file->separator;
        table->width = file->width;
        table->header = file->header ? strdup(file->header) : NULL;
        return file->header && !table->header ? cli_fail(INPUT_FAILED, "out of memory") : 0;
    }
    bool agrees = file->separator == table->separator && file->width == table->width;
    for (size_t i = 1; agrees && file->header && table->header && i <= file->width; i++) {
        input_text name = input_cell_at(input_text_of(file->header), file->separator, i);
        input_text first = input_cell_at(input_text_of(table->header), file->separator, i);
        agrees = input_length(name) == input_length(first) &&
                 memcmp(name.start, first.start, input_length(name)) == 0;
    }
    if (agrees || !table->append)
        return 0;
    return input_fail(file->lines, file->lines->number,
                      "the columns are not those of the first file, so --append cannot join them");
}

static int take_header(reading *file, input_text line)
{
    const backfill_table *table = file->table;
    uint64_t number = file->lines->number;
    if (!table->column || table->position)
        input_say(file->lines, number, "read as a header: '%s'", input_excerpt_of(line).text);
    else if (find_name(line, file->separator, table->column, file->column))
        return input_fail(file->lines, number,
                          "two columns are named '%.64s'; give the number of one", table->column);
    if (table->append && find_name(line, file->separator, table->append, 0))
        return input_fail(file->lines, number, "there is a column '%.64s' already", table->append);
    file->blank = 0;
    file->header = strndup(line.start, input_length(line));
    return file->header ? join_table(file) : cli_fail(INPUT_FAILED, "out of memory");
}

static int refuse_titles(const reading *file)
{
    return cli_fail(INPUT_FAILED, "%s: no header names a column '%.64s'", file->lines->name,
                    file->table->column);
}

static int skip_title(reading *file, input_text line)
{
    if (file->titles++ == 0)
        input_say(file->lines, file->lines->number, "skipped, down to the header: '%s'",
                  input_excerpt_of(line).text);
    return file->titles > TITLES_MAX ? refuse_titles(file) : 0;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* In the copy, each row's text follows its length. A short row gets its empty cells. */
static void copy_row(const reading *file, input_text row, size_t missing)
{
    FILE *copy = file->table->copy;
    if (input_length(row) >= 3 && memcmp(row.start, u8"\ufeff", 3) == 0)
        row.start += 3;
    uint32_t length = (uint32_t)(input_length(row) + missing);
    fwrite_unlocked(&length, sizeof length, 1, copy);
    fwrite_unlocked(row.start, 1, input_length(row), copy);
    while (missing-- > 0)
        putc_unlocked(file->separator, copy);
}

static int add_row(backfill_table *table, int64_t unix_ns)
{
    if (table->count == table->capacity) {
        size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
        backfill_row *rows = realloc(table->rows, capacity * sizeof *rows);
        if (!rows)
            return cli_fail(INPUT_FAILED, "out of memory after %zu rows", table->count);
        table->rows = rows;
        table->capacity = capacity;
    }
    table->rows[table->count] = (backfill_row){.unix_ns = unix_ns, .index = table->count};
    table->count++;
    return 0;
}

static bool repeats_header(const reading *file, input_text row)
{
    input_text header = input_trim(input_text_of(file->header ? file->header : ""));
    row = input_trim(row);
    return input_length(row) == input_length(header) &&
           memcmp(row.start, header.start, input_length(row)) == 0;
}

static int read_row(reading *file, input_text row, uint64_t number)
{
    backfill_table *table = file->table;
    row_parts parts = table->column || table->append ? split(row, file->separator, file->column)
                                                     : (row_parts){1, 1, input_unwrap_line(row)};

    sleet_error error;
    backfill_time time;
    if (!backfill_parse_time(parts.cell, &table->span, &time, &error)) {
        if (!repeats_header(file, row) && !input_is_decoration(row))
            return input_fail(file->lines, number, "%s%s", error.message,
                              table->column ||
                                      split(row, ',', 0).width + split(row, '\t', 0).width < 3
                                  ? ""
                                  : "; in a table, --column names the times");
        tell_once(file, &file->told_decoration, number,
                  "skipped as a rule, a footer or a repeated header");
        return 0;
    }
    if ((table->append ? parts.width : parts.filled) > file->width)
        return input_fail(file->lines, number, "the row has %zu cells, not %zu", parts.width,
                          file->width);
    if (file->blank)
        return input_fail(file->lines, file->blank, "the row is empty, and every row needs a time");
    if (time.lacks_zone)
        tell_once(file, &file->told_zone, number, "a time with no zone is read as UTC");
    if (table->append)
        copy_row(file, row, file->width - parts.width);
    return add_row(table, time.unix_ns);
}

static int read_line(reading *file, input_text line)
{
    uint64_t number = file->lines->number;
    if (file->lines->cut)
        return input_fail(file->lines, number, "too long: a line may have 1 MiB");
    /* In a list, an empty line is how a database prints a missing time. */
    if (input_is_blank(line)) {
        bool is_harmless = file->width > 1 && (file->table->append || input_has_only(line, " "));
        file->blank = file->blank || is_harmless ? file->blank : number;
        return 0;
    }
    bool is_first = file->column == 0;
    if (is_first && input_is_decoration(line))
        return 0;
    if (is_first)
        find_column(file, line);
    if (file->column == 0)
        return skip_title(file, line);

    int status = input_finish_row(file->lines, file->separator, &line);
    if (status != 0)
        return status == INPUT_FAILED ? status
                                      : input_fail(file->lines, number, "a quote is left open");
    if (file->lines->number > number)
        tell_once(file, &file->told_quotes, number, "a quoted cell makes several lines one row");
    if (!is_first)
        return read_row(file, line, number);

    const backfill_table *table = file->table;
    row_parts parts = split(line, file->separator, file->column);
    file->width = table->column ? parts.width : 1;
    if ((table->column && !table->position) || (is_name(parts.cell) && parts.width <= file->width))
        return take_header(file, line);
    return join_table(file) ? INPUT_FAILED : read_row(file, line, number);
}

bool backfill_read(backfill_table *table, const char *path)
{
    reading file = {.table = table, .lines = input_open_lines(path)};
    if (!file.lines)
        return false;
    size_t before = table->count;
    int status;
    for (input_text line; (status = input_next_line(file.lines, &line)) == 0;)
        if ((status = read_line(&file, line)) != 0)
            break;
    if (status == INPUT_END && file.column == 0 && file.titles > 0)
        status = refuse_titles(&file);
    if (status == INPUT_END && table->count == before)
        cli_say("%s holds no times", file.lines->name);
    if (status == INPUT_END && table->copy && (fflush(table->copy) != 0 || ferror(table->copy)))
        status = cli_fail(INPUT_FAILED,
                          "cannot copy the table to a temporary file: %s; "
                          "--temporary-directory moves it",
                          strerror(errno));
    free(file.header);
    input_close_lines(file.lines);
    return status == INPUT_END;
}

void backfill_free(backfill_table *table)
{
    if (table->copy)
        fclose(table->copy);
    free(table->rows);
    free(table->header);
}
