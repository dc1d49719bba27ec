#include "common/report.h"
#include "input/lines.h"
#include "output/fields.h"
#include "table.h"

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
    if (table->append && table->header)
        print_header(table);
    for (size_t i = 0; i < table->count && !ferror_unlocked(stdout); i++) {
        if (table->append && !print_row(table))
            return false;
        output_line(output_id(ids[i], form).text);
    }
    return !ferror(stdout) || cli_output_failed() == CLI_OK;
}
