/* IDs as text. Decimal has paths of its own, since whole files of IDs pass through it. */
#include <sleet.h>

#include <endian.h>
#include <stdio.h>

#include "base/common.h"
#include "base/error.h"

enum { DECIMAL_WIDTH = 19, TEXT_LENGTH_MAX = 64, QUOTED_MAX = 40 };

static const struct form {
    const char *name;
    const char *alphabet;
    unsigned base;
    size_t width; /* zeros pad it to this many characters */
    const char *expected;
} forms[] = {
    [SLEET_FORM_DECIMAL] = {"decimal", "0123456789", 10, 1, "digits"},
    [SLEET_FORM_PADDED] = {"padded", "0123456789", 10, DECIMAL_WIDTH, "digits"},
    [SLEET_FORM_HEX] = {"hex", "0123456789abcdef", 16, 16, "0-9 and a-f"},
    [SLEET_FORM_BASE32] = {"base32", "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 32, 13,
                           "digits and letters other than U"},
    /* Lower case comes first, so no padding could make it sort. */
    [SLEET_FORM_BASE58] = {"base58", "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ",
                           58, 1, "digits and letters other than 0, I, O and l"},
    [SLEET_FORM_BASE62] = {"base62",
                           "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 62, 11,
                           "digits and letters"},
    /* What Base32() of bwmarrin/snowflake writes: the number's digits, not its bytes'. */
    [SLEET_FORM_ZBASE32] = {"zbase32", "ybndrfg8ejkmcpqxot1uwisza345h769", 32, 1,
                            "digits other than 0 and 2, and small letters other than l and v"},
};
_Static_assert(SLEET_COUNT(forms) == SLEET_FORM_ZBASE32 + 1, "one row for each form");

const char *sleet_form_name(sleet_form form)
{
    return (size_t)form < SLEET_COUNT(forms) ? forms[form].name : NULL;
}

/* ---- Writing --------------------------------------------------------------------------------- */

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Splits a number below 10^8 in halves three times, with all halves side by side in one word. Each
 * multiply and shift is an exact division over the range that its halves can have. */
static void write_eight_digits(uint64_t value, char *text)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (fours * 5243 >> 19) & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    uint64_t word = htole64((tens | (pairs - tens * 10) << 8) + EACH_BYTE('0'));
    memcpy(text, &word, sizeof word);
}

/* These write backwards from `end`, and return where the text starts. */

static char *write_decimal(uint64_t value, size_t width, char *end)
{
    write_eight_digits(value / 10000000000000000, end - 24);
    write_eight_digits(value / 100000000 % 100000000, end - 16);
    write_eight_digits(value % 100000000, end - 8);
    char *start = end - DECIMAL_WIDTH;
    while (start < end - width && *start == '0')
        start++;
    return start;
}

/* Inlined for each form, so that the base is a constant and nothing is really divided. */
SLEET_INLINE char *write_digits(uint64_t value, const struct form *form, char *end)
{
    char *start = end;
    for (; value || start > end - form->width; value /= form->base)
        *--start = form->alphabet[value % form->base];
    return start;
}

static char *write_form(uint64_t value, sleet_form form, char *end)
{
    switch (form) {
    case SLEET_FORM_HEX:
        return write_digits(value, &forms[SLEET_FORM_HEX], end);
    case SLEET_FORM_BASE32:
        return write_digits(value, &forms[SLEET_FORM_BASE32], end);
    case SLEET_FORM_BASE58:
        return write_digits(value, &forms[SLEET_FORM_BASE58], end);
    case SLEET_FORM_BASE62:
        return write_digits(value, &forms[SLEET_FORM_BASE62], end);
    case SLEET_FORM_ZBASE32:
        return write_digits(value, &forms[SLEET_FORM_ZBASE32], end);
    default:
        return write_decimal(value, forms[form].width, end);
    }
}

int sleet_format(int64_t id, sleet_form form, char *text, size_t size)
{
    if (id < 0 || (size_t)form >= SLEET_COUNT(forms) || !text)
        return SLEET_EINVAL;
    char digits[24];
    char *end = digits + sizeof digits;
    const char *start = write_form((uint64_t)id, form, end);
    size_t length = (size_t)(end - start);
    if (length >= size)
        return SLEET_EINVAL;
    memcpy(text, start, length);
    text[length] = '\0';
    return (int)length;
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* Up to 19 digits, which cannot overflow 64 bits. Negative for all else. */
static int64_t read_short_decimal(const char *text, size_t length)
{
    uint64_t value = 0;
    for (; length % 8; length--) {
        unsigned digit = (unsigned char)*text++ - (unsigned)'0';
        if (digit > 9)
            return -1;
        value = value * 10 + digit;
    }
    for (; length; length -= 8, text += 8) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        word = le64toh(word) ^ EACH_BYTE('0');
        if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xf0))
            return -1;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        value = value * 100000000 + ((word * 10000 + (word >> 32)) & 0xffffffff);
    }
    return value > INT64_MAX ? -1 : (int64_t)value;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Negative if the form has no such digit. */
static int digit_value(char letter, sleet_form form)
{
    if (form == SLEET_FORM_HEX && letter >= 'A' && letter <= 'F')
        letter += 'a' - 'A';
    if (form == SLEET_FORM_BASE32) {
        if (letter >= 'a' && letter <= 'z')
            letter -= 'a' - 'A';
        /* Crockford reads the letters that look like digits as those digits. */
        if (letter == 'O' || letter == 'I' || letter == 'L')
            return letter != 'O';
    }
    const char *found = memchr(forms[form].alphabet, letter, forms[form].base);
    return found ? (int)(found - forms[form].alphabet) : -1;
}

static size_t count_digits(const char *text, const char *end)
{
    size_t count = 0;
    while (text + count < end && is_digit(text[count]))
        count++;
    return count;
}

/* Such as 1.2316E+18, 1,2316e18 or 1231600000000000000.0. */
static bool is_floating_point(const char *text, const char *end)
{
    size_t whole = count_digits(text, end);
    text += whole;
    if (text < end && (*text == '.' || *text == ','))
        text += 1 + count_digits(text + 1, end);
    if (whole == 0 || text == end)
        return whole > 0;
    if (*text != 'e' && *text != 'E')
        return false;
    text += text + 1 < end && text[1] == '+' ? 2 : 1;
    return text < end && text + count_digits(text, end) == end;
}

static int refuse(const char *text, size_t length, const char *reason, sleet_error *error)
{
    char quoted[QUOTED_MAX + 1] = "";
    for (size_t i = 0; i < length && i < QUOTED_MAX; i++)
        quoted[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    return sleet_fail(error, SLEET_EINVAL, "'%s%s' is not an ID: %s", quoted,
                      length > QUOTED_MAX ? "..." : "", reason);
}

static int refuse_character(const char *text, size_t length, sleet_form form, sleet_error *error)
{
    if (!error)
        return SLEET_EINVAL;
    if (*text == '-' && count_digits(text + 1, text + length) > 0)
        return refuse(text, length, "IDs are never negative", error);
    if (forms[form].base == 10 && is_floating_point(text, text + length))
        return refuse(text, length,
                      "it went through floating point, as in a spreadsheet, which drops digits; "
                      "export the IDs as text",
                      error);
    char reason[112];
    snprintf(reason, sizeof reason, "the %s form has only %s", forms[form].name,
             forms[form].expected);
    return refuse(text, length, reason, error);
}

static int refuse_size(const char *text, size_t length, sleet_form form, sleet_error *error)
{
    char largest[SLEET_ID_TEXT_SIZE];
    char reason[64];
    sleet_format(INT64_MAX, form, largest, sizeof largest);
    snprintf(reason, sizeof reason, "too large; the largest is %s", largest);
    return refuse(text, length, reason, error);
}

static int64_t read_any(const char *text, size_t length, sleet_form form, sleet_error *error)
{
    if ((size_t)form >= SLEET_COUNT(forms))
        return sleet_fail(error, SLEET_EINVAL, "there is no text form %d", (int)form);
    if (!text || length == 0)
        return sleet_fail(error, SLEET_EINVAL, "the ID is empty");
    if (length > TEXT_LENGTH_MAX)
        return refuse(text, length, "too long", error);

    bool prefixed = form == SLEET_FORM_HEX && length > 2 && text[0] == '0' &&
                    (text[1] == 'x' || text[1] == 'X');
    int64_t value = 0;
    bool too_large = false;
    for (size_t i = prefixed ? 2 : 0; i < length; i++) {
        /* Crockford ignores hyphens. One in front is more likely a minus sign. */
        if (form == SLEET_FORM_BASE32 && text[i] == '-' && i > 0)
            continue;
        int digit = digit_value(text[i], form);
        if (digit < 0)
            return refuse_character(text, length, form, error);
        too_large |= __builtin_mul_overflow(value, forms[form].base, &value);
        too_large |= __builtin_add_overflow(value, digit, &value);
    }
    return too_large ? refuse_size(text, length, form, error) : value;
}

int64_t sleet_parse(const char *text, size_t length, sleet_form form, sleet_error *error)
{
    bool decimal = form == SLEET_FORM_DECIMAL || form == SLEET_FORM_PADDED;
    if (decimal && text && length > 0 && length <= DECIMAL_WIDTH) {
        int64_t id = read_short_decimal(text, length);
        if (SLEET_LIKELY(id >= 0))
            return id;
    }
    return read_any(text, length, form, error);
}
