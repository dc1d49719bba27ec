#include "encoding.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

ssize_t input_read_text(input_encoding *encoding, char text[INPUT_TEXT_SIZE])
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
