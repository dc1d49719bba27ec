#include "text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Unix milliseconds have 13 digits and 20240430082337 has 14. */
enum { ID_DIGITS_MIN = 15, ID_LETTERS_MIN = 10 };

/* No-break spaces, the ideographic and zero-width spaces, direction marks, a byte-order mark. */
static const char *const invisibles[] = {u8"\u00a0", u8"\u202f", u8"\u3000", u8"\u200b",
                                         u8"\u200e", u8"\u200f", u8"\ufeff", NULL};

input_text input_text_of(const char *string)
{
    return (input_text){string, string + strlen(string)};
}

input_excerpt input_excerpt_of(input_text text)
{
    input_excerpt excerpt = {""};
    size_t length = input_length(text);
    if (length >= sizeof excerpt.text) {
        length = sizeof excerpt.text - sizeof "...";
        while (length > 0 && (text.start[length] & 0xc0) == 0x80)
            length--;
        memcpy(excerpt.text + length, "...", sizeof "...");
    }
    for (size_t i = 0; i < length; i++)
        excerpt.text[i] = (char)(iscntrl((unsigned char)text.start[i]) ? '?' : text.start[i]);
    return excerpt;
}

/* How many bytes of padding stand at one end. */
static size_t padding(input_text text, bool at_end)
{
    if (text.start == text.end)
        return 0;
    unsigned char outermost = (unsigned char)(at_end ? text.end[-1] : text.start[0]);
    if (outermost < 0x80)
        return isspace(outermost) ? 1 : 0;
    for (const char *const *invisible = invisibles; *invisible; invisible++) {
        size_t length = strlen(*invisible);
        if (length <= input_length(text) &&
            memcmp(at_end ? text.end - length : text.start, *invisible, length) == 0)
            return length;
    }
    return 0;
}

input_text input_trim(input_text text)
{
    size_t length;
    while ((length = padding(text, false)))
        text.start += length;
    while ((length = padding(text, true)))
        text.end -= length;
    return text;
}

input_text input_unwrap(input_text text)
{
    text = input_trim(text);
    if (input_length(text) >= 3 && text.start[0] == '=' && text.start[1] == '"')
        text.start++;
    if (input_length(text) >= 2 && (*text.start == '"' || *text.start == '\'') &&
        text.end[-1] == *text.start)
        text = input_trim((input_text){text.start + 1, text.end - 1});
    if (input_length(text) >= 2 && *text.start == '\'')
        text.start++;
    return text;
}

input_text input_unwrap_line(input_text line)
{
    line = input_trim(line);
    while (line.end > line.start && input_has_only((input_text){line.end - 1, line.end}, ",;| \t"))
        line.end--;
    return input_unwrap(line);
}

bool input_equals(input_text text, const char *name)
{
    size_t length = input_length(text);
    return length == strlen(name) && strncasecmp(text.start, name, length) == 0;
}

bool input_has_only(input_text text, const char *letters)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!*at || !strchr(letters, *at))
            return false;
    return true;
}

bool input_resembles_id(input_text text, sleet_form form)
{
    bool has_letters = form != SLEET_FORM_DECIMAL && form != SLEET_FORM_PADDED;
    size_t digits = 0, characters = 0;
    bool word_has_digit = false;
    for (const char *at = text.start; at < text.end; at++) {
        unsigned char letter = (unsigned char)*at;
        /* What a spreadsheet leaves of one: 1.2316E+18. */
        if (digits > 0 && tolower(letter) == 'e' && text.end - at >= 4 && at[1] == '+' &&
            at[2] == '1' && at[3] >= '4' && at[3] <= '8')
            return true;
        digits = isdigit(letter) ? digits + 1 : 0;
        characters = isalnum(letter) ? characters + 1 : 0;
        word_has_digit = characters > 0 && (word_has_digit || digits > 0);
        if (has_letters ? word_has_digit && characters >= ID_LETTERS_MIN : digits >= ID_DIGITS_MIN)
            return true;
    }
    return false;
}
