/* The reader of sleet backfill. Every time lies within the span, no line gives two rows, and each
 * row that --append keeps stands in the file, in that order.
 *
 * The first byte chooses the column, and how the times are written. */
#include <sys/mman.h>
#include <unistd.h>

#include "backfill/table.h"
#include "fuzz.h"

enum { FILE_SIZE_MAX = 2048 };

static void require_rows_in_file(const backfill_table *table, const uint8_t *at, const uint8_t *end)
{
    rewind(table->copy);
    for (size_t i = 0; i < table->count; i++) {
        char row[2 * FILE_SIZE_MAX];
        uint32_t length;
        require(fread(&length, sizeof length, 1, table->copy) == 1 && length <= sizeof row);
        require(fread(row, 1, length, table->copy) == length);
        while (length > 0 && row[length - 1] == table->separator)
            length--;
        require((at = memmem(at, (size_t)(end - at), row, length)));
        at += length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const columns[] = {NULL, "at", "2"};
    if (size < 3 || size > FILE_SIZE_MAX)
        return 0;
    int file = memfd_create("file", 0);
    require(pwrite(file, data + 1, size - 1, 0) > 0 && dup2(file, STDIN_FILENO) == STDIN_FILENO);
    close(file);
    input_times times = {.from_ms = 1288834974657,
                         .until_ms = 1700000000000,
                         .unit_ns = *data / 64 == 2 ? 1000000000 : 0,
                         .format = *data / 64 == 1 ? "%d/%m/%Y %I:%M:%S.%f %p%z" : NULL,
                         .is_local = *data / 64 == 3};
    backfill_table table = {
        .input = {.column = columns[*data % 3],
                  .position = *data % 3 == 2 ? 2 : 0,
                  .times = &times},
        .append = "id",
        .copy = fdopen(memfd_create("copy", 0), "w+"),
    };
    require(table.copy);
    bool is_read = backfill_read(&table, "-");

    size_t lines = 1;
    for (size_t i = 1; i < size; i++)
        lines += data[i] == '\n' || data[i] == '\r';
    for (size_t i = 0; i < table.count; i++) {
        int64_t unix_ms = table.rows[i].unix_ns / 1000000;
        require(unix_ms >= times.from_ms && unix_ms < times.until_ms);
        require(table.rows[i].index == i);
    }
    /* gzip and UTF-16 show in the first two bytes. */
    if (is_read && data[1] >= ' ' && data[1] <= '~' && data[2]) {
        require(table.count <= lines);
        require_rows_in_file(&table, data + 1, data + size);
    }
    backfill_free(&table);
    return 0;
}
