#include "lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"

/* ---- Bytes as text: gzip is unpacked, and UTF-16 becomes UTF-8 ------------------------------- */

enum { SIGNATURE_SIZE = 4 };

static const char *const refused[][2] = {
    {"\x28\xb5\x2f\xfd", "this is compressed with zstd; pipe it through zstdcat"},
    {"\xfd\x37zX", "this is compressed with xz; pipe it through xzcat"},
    {"PK\3\4", "this is a zip archive or a workbook; unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "this is an Office document; save it as CSV"},
    {"\xff\xfe\0\0", "this is UTF-32; save it as UTF-8"},
    {"\0\0\xfe\xff", "this is UTF-32; save it as UTF-8"},
};

static size_t read_bytes(input_encoding *encoding, void *bytes, size_t size)
{
    /* The read may wait for long, and whoever writes may be waiting for our answers. */
    fflush(stdout);
    ssize_t count = TEMP_FAILURE_RETRY(read(encoding->descriptor, bytes, size));
    if (count < 0)
        encoding->fault = strerror(errno);
    encoding->ended = count <= 0;
    return count > 0 ? (size_t)count : 0;
}

/* Not gzread, which waits for a full buffer even of a plain stream. */
static size_t next_bytes(input_encoding *encoding, void *bytes, size_t size)
{
    if (!encoding->is_gzip)
        return encoding->ended ? 0 : read_bytes(encoding, bytes, size);
    z_stream *gzip = &encoding->gzip;
    gzip->next_out = bytes;
    gzip->avail_out = (uInt)size;
    while (gzip->avail_out == size && !encoding->ended) {
        int status = inflate(gzip, Z_NO_FLUSH);
        gzip->next_in = status == Z_BUF_ERROR ? encoding->packed : gzip->next_in;
        if (status == Z_BUF_ERROR)
            gzip->avail_in = (uInt)read_bytes(encoding, encoding->packed, INPUT_BLOCK_SIZE);
        else if (status != Z_OK)
            encoding->ended = status != Z_STREAM_END || inflateReset(gzip) != Z_OK;
    }
    if (encoding->ended && !encoding->fault && gzip->total_in + gzip->avail_in > 0)
        encoding->fault = "this gzip file is damaged or cut short";
    return size - gzip->avail_out;
}

static void fill_block(input_encoding *encoding)
{
    size_t held = encoding->held;
    encoding->held += next_bytes(encoding, encoding->block + held, INPUT_BLOCK_SIZE - held);
}

static void recognise(input_encoding *encoding)
{
    /* No signature holds a line end, so a short first line need not wait for a second. */
    const char *block = encoding->block;
    while (!encoding->ended && encoding->held < SIGNATURE_SIZE &&
           !(encoding->held > 1 && block[encoding->held - 1] == '\n')) {
        fill_block(encoding);
        if (encoding->is_gzip || memcmp(block, "\x1f\x8b", 2) != 0)
            continue;
        encoding->is_gzip = true;
        encoding->gzip.next_in = memcpy(encoding->packed, block, encoding->held);
        encoding->gzip.avail_in = (uInt)encoding->held;
        encoding->held = 0;
        inflateInit2(&encoding->gzip, 16 + MAX_WBITS); /* a failure shows in inflate */
    }
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (encoding->held >= SIGNATURE_SIZE && memcmp(block, refused[i][0], SIGNATURE_SIZE) == 0)
            encoding->fault = refused[i][1];

    /* Without a mark, UTF-16 shows in the zero half of its first character. */
    bool little = memcmp(block, "\xff\xfe", 2) == 0 || (block[0] && !block[1]);
    bool big = memcmp(block, "\xfe\xff", 2) == 0 || (!block[0] && block[1]);
    if (encoding->held >= 2 && (little || big)) {
        encoding->utf16 = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
        encoding->is_utf16 = (intptr_t)encoding->utf16 != -1;
        if (!encoding->is_utf16)
            encoding->fault = "this system's iconv lacks UTF-16; save the file as UTF-8";
    }
    encoding->recognised = true;
}

static size_t convert_block(input_encoding *encoding, char *text)
{
    char *from = encoding->block, *to = text;
    size_t room = INPUT_TEXT_SIZE;
    /* A message that was cut to a length may hold half an emoji. */
    while (iconv(encoding->utf16, &from, &encoding->held, &to, &room) != 0 && errno == EILSEQ)
        *to++ = '?', room--, from += 2, encoding->held -= 2;
    memmove(encoding->block, from, encoding->held);
    return (size_t)(to - text);
}

/* Waits for some text. Returns its length, 0 at the end, or -1. */
static ssize_t read_text(input_encoding *encoding, char text[INPUT_TEXT_SIZE])
{
    if (!encoding->recognised)
        recognise(encoding);
    size_t length = encoding->held;
    if (!encoding->is_utf16) {
        memcpy(text, encoding->block, length);
        encoding->held = 0;
        length = length ? length : next_bytes(encoding, text, INPUT_BLOCK_SIZE);
    }
    while (encoding->is_utf16 && (length = convert_block(encoding, text)) == 0 && !encoding->ended)
        fill_block(encoding);
    if (!encoding->fault && length == 0 && encoding->held)
        encoding->fault = "this UTF-16 text ends in the middle of a character";
    return encoding->fault ? -1 : (ssize_t)length;
}

/* ---- Lines ----------------------------------------------------------------------------------- */

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

input_lines *input_open_lines(const char *path)
{
    input_lines *lines = calloc(1, sizeof *lines);
    if (!lines)
        return cli_fail(NULL, "out of memory");
    lines->name = input_name(path);
    lines->encoding.descriptor =
        strcmp(path, "-") == 0 ? fcntl(0, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->encoding.descriptor >= 0)
        return lines;
    cli_say("cannot open %s: %s", lines->name, strerror(errno));
    free(lines);
    return NULL;
}

void input_close_lines(input_lines *lines)
{
    inflateEnd(&lines->encoding.gzip);
    if (lines->encoding.is_utf16)
        iconv_close(lines->encoding.utf16);
    close(lines->encoding.descriptor);
    free(lines);
}

void input_say(const input_lines *lines, uint64_t number, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Where both streams go to one place, the message should follow the lines before it. */
    fflush(stdout);
    cli_say("%s: line %" PRIu64 ": %s", lines->name, number, message);
}

int input_read_line(input_lines *lines, size_t kept, input_text *line)
{
    char *first = lines->buffer + lines->start - kept, *at = first + kept;
    for (bool started = false;; at++) {
        if (at == lines->buffer + lines->end) {
            lines->end = (size_t)(at - first);
            first = memmove(lines->buffer, first, lines->end);
            at = first + lines->end;
            ssize_t length = read_text(&lines->encoding, at);
            if (length < 0)
                return input_fail(lines, lines->number + !lines->cut, "%s", lines->encoding.fault);
            if (length == 0 && !started)
                return lines->start = lines->end, INPUT_END;
            if (length == 0)
                at[length++] = '\n';
            lines->end += (size_t)length;
            lines->any_return |= memchr(at, '\r', (size_t)length) != NULL;
        }
        if (!started && lines->after_return && *at == '\n')
            first += !kept, lines->after_return = false;
        else if (*at == '\n' || *at == '\r' || at - first >= INPUT_LINE_MAX)
            break;
        else
            started = true;
    }
    *line = (input_text){first, at};
    lines->number += !lines->cut;
    lines->after_return = *at == '\r';
    lines->cut = *at != '\n' && *at != '\r';
    lines->start = (size_t)(at - lines->buffer) + !lines->cut;
    return 0;
}

/* ---- Cells ----------------------------------------------------------------------------------- */

/* The length of the separator that stands here, or 0. */
static inline size_t separator_at(const input_cells *cells, const char *at)
{
    if (cells->separator == '|' && cells->rest.end - at >= 3 && memcmp(at, u8"\u2502", 3) == 0)
        return 3;
    if (cells->separator == INPUT_WIDE_GAP)
        return *at == ' ' && at + 1 < cells->rest.end && at[1] == ' ';
    return *at == cells->separator || (*at == '\t' && cells->separator == ' ');
}

/* Just past the closing quote, or NULL. Two quotes in a row stand for one. */
static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        if (++at == end || *at != '"')
            return at;
        at++;
    }
    return NULL;
}

/* Just past the quote that opens the next cell, or NULL if it has none. */
static const char *find_opening_quote(const input_cells *cells)
{
    const char *at = cells->rest.start, *end = cells->rest.end;
    if (end - at >= 3 && memcmp(at, u8"\ufeff", 3) == 0)
        at += 3;
    while (at < end && *at == ' ')
        at++;
    return at < end && *at == '"' && !cells->is_plain ? at + 1 : NULL;
}

bool input_next_cell(input_cells *cells, input_text *cell)
{
    if (cells->done)
        return false;
    const char *start = cells->rest.start, *end = cells->rest.end;
    const char *quoted = cells->in_quotes ? start : find_opening_quote(cells);
    const char *unquoted = quoted ? find_closing_quote(quoted, end) : start;
    cells->in_quotes = !unquoted;

    const char *at = unquoted ? unquoted : end;
    if (!input_is_spacing(cells->separator) && cells->separator != '|')
        at = memchr(at, cells->separator, (size_t)(end - at));
    for (at = at ? at : end; at < end && !separator_at(cells, at);)
        at++;
    *cell = input_unwrap((input_text){start, at});
    cells->stray = quoted && unquoted && input_length(input_trim((input_text){unquoted, at})) > 0;
    cells->done = at == end;
    at += at < end ? separator_at(cells, at) : 0;
    while (input_is_spacing(cells->separator) && at < end && separator_at(cells, at))
        at++;
    cells->rest.start = at;
    return true;
}

input_text input_cell_at(input_cells cells, size_t position)
{
    for (input_text cell; position > 0 && input_next_cell(&cells, &cell);)
        if (--position == 0)
            return cell;
    return (input_text){cells.rest.end, cells.rest.end};
}

size_t input_count_cells(input_cells cells)
{
    size_t count = 0;
    for (input_text cell; input_next_cell(&cells, &cell);)
        count++;
    return count;
}

int input_finish_row(input_lines *lines, input_cells cells, input_text *row)
{
    cells.done = !memchr(row->start, '"', input_length(*row));
    for (input_text cell; input_next_cell(&cells, &cell);)
        while (cells.in_quotes) {
            size_t kept = input_length(*row) + 1;
            int status = input_read_line(lines, kept, row);
            if (status != 0 || lines->cut || input_length(*row) > INPUT_LINE_MAX)
                return status == INPUT_FAILED ? status : INPUT_OPEN_QUOTE;
            cells.rest = (input_text){row->start + kept, row->end};
            cells.done = false;
            /* Two stray quotes would swallow the rows between them. */
            if (input_next_cell(&cells, &cell) && cells.stray)
                return INPUT_OPEN_QUOTE;
        }
    return 0;
}
