#include "table.h"

#include <errno.h>
#include <stdlib.h>

#include "common/report.h"
#include "input/input.h"
#include "output/output.h"

static bool add_time(int64_t unix_ns, __attribute__((unused)) uint64_t line, void *context)
{
    backfill_table *table = context;
    if (table->append && !table->is_joined)
        return cli_fail(false, "--append needs a list, or a table with separators such as CSV. "
                               "Without it, the IDs come one a line, in the order of the times");
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + 4096;
        backfill_row *rows = realloc(table->rows, table->capacity * sizeof *rows);
        if (!rows)
            return cli_fail(false, "out of memory after %zu rows", table->count);
        table->rows = rows;
    }
    table->rows[table->count] = (backfill_row){.unix_ns = unix_ns, .index = table->count};
    table->count++;
    return true;
}

/* Several files must make one table, since they are printed as one. */
static int join_file(backfill_table *table, const input_reading *file)
{
    char separator = (char)(file->separator ? file->separator : ',');
    size_t width = file->width ? file->width : 1;
    if (!table->header) {
        table->separator = separator;
        table->width = width;
        if (!(table->header = strndup(file->header.start, input_length(file->header))))
            return cli_fail(INPUT_FAILED, "out of memory");
    }
    bool agrees = separator == table->separator && width == table->width;
    input_cells names = input_cut(file, file->header, separator);
    input_cells firsts = input_cut(file, input_text_of(table->header), separator);
    for (input_text name, first;
         input_length(file->header) > 0 && input_next_cell(&names, &name);) {
        if (input_equals(name, table->append))
            return input_fail(file->lines, file->titles.last, "there is a column '%.64s' already",
                              table->append);
        agrees &=
            !*table->header || (input_next_cell(&firsts, &first) && input_is_same(name, first));
    }
    table->is_joined = true;
    return agrees
               ? 0
               : input_fail(
                     file->lines, file->lines->number,
                     "the columns are not those of the first file, so --append cannot join them");
}

/* In the copy, each row's text follows its length. A short row gets its empty cells. */
static int copy_row(const input_reading *file, input_text row, void *context)
{
    backfill_table *table = context;
    if (input_is_spacing(file->separator))
        return 0; /* add_time refuses it, as it does JSON */
    if (!table->is_joined && join_file(table, file) != 0)
        return INPUT_FAILED;
    if (input_length(row) == 0)
        return 0;
    size_t width = input_count_cells(input_cut(file, row, table->separator));
    if (width > table->width)
        return input_fail(file->lines, file->lines->number,
                          "the row has %zu cells, not %zu, so --append has no place for its ID",
                          width, table->width);
    if (input_length(row) >= 3 && memcmp(row.start, u8"\ufeff", 3) == 0)
        row.start += 3;
    uint32_t length = (uint32_t)(input_length(row) + table->width - width);
    fwrite_unlocked(&length, sizeof length, 1, table->copy);
    fwrite_unlocked(row.start, 1, input_length(row), table->copy);
    while (width++ < table->width)
        putc_unlocked(table->separator, table->copy);
    return 0;
}

bool backfill_read(backfill_table *table, const char *path)
{
    table->is_joined = false;
    input_sink sink = {
        .visit = add_time, .context = table, .keep = table->append ? copy_row : NULL};
    if (!input_read(path, &table->input, &sink))
        return false;
    return !table->copy || (fflush(table->copy) == 0 && !ferror(table->copy)) ||
           cli_fail(false,
                    "cannot copy the table to a temporary file: %s; --temporary-directory moves it",
                    strerror(errno));
}

static void print_header(const backfill_table *table)
{
    const char *quote = strpbrk(table->append, "\t;|,\"\r\n") ? "\"" : "";
    printf("%s%c%s", table->header, table->separator, quote);
    for (const char *at = table->append; *at; at++)
        printf(*at == '"' ? "%c\"" : "%c", *at);
    output_line(quote);
}

static bool print_row(const backfill_table *table)
{
    static char text[2 * INPUT_LINE_MAX];
    uint32_t length;
    if (fread(&length, sizeof length, 1, table->copy) != 1 || length > sizeof text ||
        fread(text, 1, length, table->copy) != length)
        return cli_fail(false, "cannot read the table back from its temporary file");
    fwrite_unlocked(text, 1, length, stdout);
    putchar_unlocked(table->separator);
    return true;
}

bool backfill_print(const backfill_table *table, const int64_t *ids, sleet_form form)
{
    if (table->append)
        rewind(table->copy);
    if (table->append && table->header && *table->header)
        print_header(table);
    for (size_t i = 0; i < table->count && !ferror_unlocked(stdout); i++) {
        if (table->append && !print_row(table))
            return false;
        output_line(output_id(ids[i], form).text);
    }
    return !ferror(stdout) || cli_output_failed() == CLI_OK;
}

void backfill_free(backfill_table *table)
{
    if (table->copy)
        fclose(table->copy);
    free(table->rows);
    free(table->header);
}
