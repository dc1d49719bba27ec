#include "encoding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SIGNATURE_SIZE = 4 };

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *bytes;
    size_t length;
    const char *fault;
} refused[] = {
    {SIGNATURE("\x1f\x8b"), "this is compressed with gzip; pipe it through zcat"},
    {SIGNATURE("\x28\xb5\x2f\xfd"), "this is compressed with zstd; pipe it through zstdcat"},
    {SIGNATURE("\xfd\x37zX"), "this is compressed with xz; pipe it through xzcat"},
    {SIGNATURE("PK\3\4"), "this is a zip archive or a workbook; unpack it, or save it as CSV"},
    {SIGNATURE("\xd0\xcf\x11\xe0"), "this is an Office document; save it as CSV"},
    {SIGNATURE("\xff\xfe\0\0"), "this is UTF-32; save it as UTF-8"},
    {SIGNATURE("\0\0\xfe\xff"), "this is UTF-32; save it as UTF-8"},
};

static size_t read_bytes(input_encoding *encoding, void *bytes, size_t size)
{
    if (encoding->ended)
        return 0;
    /* The read may wait for long, and whoever writes may be waiting for our answers. */
    fflush(stdout);
    ssize_t count;
    do
        count = read(encoding->descriptor, bytes, size);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        encoding->fault = strerror(errno);
    encoding->ended = count <= 0;
    return count > 0 ? (size_t)count : 0;
}

static void fill_block(input_encoding *encoding)
{
    size_t held = encoding->held;
    encoding->held += read_bytes(encoding, encoding->block + held, INPUT_BLOCK_SIZE - held);
}

static bool starts_with(const input_encoding *encoding, const char *bytes, size_t length)
{
    return encoding->held >= length && memcmp(encoding->block, bytes, length) == 0;
}

static void recognise(input_encoding *encoding)
{
    /* No signature holds a line end, so a short first line need not wait for a second. */
    const unsigned char *block = encoding->block;
    while (!encoding->ended && encoding->held < SIGNATURE_SIZE &&
           !(encoding->held > 1 && block[encoding->held - 1] == '\n'))
        fill_block(encoding);
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (starts_with(encoding, refused[i].bytes, refused[i].length))
            encoding->fault = refused[i].fault;

    /* Without a mark, UTF-16 shows in the zero half of its first character. */
    bool half_zero = encoding->held >= 2 && !block[0] != !block[1];
    if (starts_with(encoding, SIGNATURE("\xff\xfe")) || (half_zero && block[0]))
        encoding->kind = INPUT_UTF16_LITTLE;
    else if (starts_with(encoding, SIGNATURE("\xfe\xff")) || half_zero)
        encoding->kind = INPUT_UTF16_BIG;
    else
        encoding->kind = INPUT_BYTES;
}

static char *write_utf8(char *text, uint32_t point)
{
    static const unsigned leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *text++ = (char)(leads[following] | point >> 6 * following);
    while (following-- > 0)
        *text++ = (char)(0x80 | (point >> 6 * following & 0x3f));
    return text;
}

static char *write_unit(input_encoding *encoding, char *text, uint32_t unit)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, KIND = 0xfc00, REPLACEMENT = 0xfffd };
    uint32_t high = encoding->high_surrogate;
    encoding->high_surrogate = (unit & KIND) == HIGH ? unit : 0;
    if ((unit & KIND) == LOW)
        return write_utf8(text, high ? 0x10000 + ((high - HIGH) << 10) + unit - LOW : REPLACEMENT);
    if (high)
        text = write_utf8(text, REPLACEMENT);
    return encoding->high_surrogate ? text : write_utf8(text, unit);
}

static size_t read_utf16(input_encoding *encoding, char *text)
{
    if (encoding->held < 2)
        fill_block(encoding);
    if (encoding->ended && encoding->held < 2 && (encoding->held || encoding->high_surrogate))
        encoding->fault = "this UTF-16 text ends in the middle of a character";

    size_t upper = encoding->kind == INPUT_UTF16_LITTLE;
    const unsigned char *pair = encoding->block;
    char *end = text;
    for (; encoding->held >= 2; encoding->held -= 2, pair += 2)
        end = write_unit(encoding, end, (uint32_t)pair[upper] << 8 | pair[1 - upper]);
    if (encoding->held)
        encoding->block[0] = *pair;
    return (size_t)(end - text);
}

static size_t read_plain(input_encoding *encoding, char *text)
{
    size_t held = encoding->held;
    encoding->held = 0;
    memcpy(text, encoding->block, held);
    return held ? held : read_bytes(encoding, text, INPUT_BLOCK_SIZE);
}

static size_t unify_line_ends(input_encoding *encoding, char *text, size_t length)
{
    if (!encoding->after_return && !memchr(text, '\r', length))
        return length;
    size_t kept = 0;
    bool after_return = encoding->after_return;
    for (size_t i = 0; i < length; i++) {
        char letter = text[i];
        if (letter != '\n' || !after_return)
            text[kept++] = (char)(letter == '\r' ? '\n' : letter);
        after_return = letter == '\r';
    }
    encoding->after_return = after_return;
    return kept;
}

ssize_t input_read_text(input_encoding *encoding, char text[INPUT_TEXT_SIZE])
{
    if (encoding->kind == INPUT_UNKNOWN)
        recognise(encoding);
    while (!encoding->fault) {
        size_t length =
            encoding->kind == INPUT_BYTES ? read_plain(encoding, text) : read_utf16(encoding, text);
        length = unify_line_ends(encoding, text, length);
        if (length > 0 || (encoding->ended && !encoding->fault && !encoding->held))
            return (ssize_t)length;
    }
    return -1;
}
