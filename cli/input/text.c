#include "text.h"

/* No-break, thin and ideographic spaces; then what has no width: a space, direction marks and a
 * byte-order mark. */
static const char *const invisibles[] = {u8"\u00a0", u8"\u202f", u8"\u2009", u8"\u3000", u8"\u200b",
                                         u8"\u200e", u8"\u200f", u8"\ufeff", NULL};
enum { WIDE_INVISIBLES = 4 };

input_excerpt input_excerpt_of(input_text text)
{
    input_excerpt excerpt = {""};
    size_t length = input_length(text), kept = length < 68 ? length : 68;
    while (kept > 0 && kept < length && (text.start[kept] & 0xc0) == 0x80)
        kept--;
    snprintf(excerpt.text, sizeof excerpt.text, "%.*s%s", (int)kept, text.start,
             kept < length ? "..." : "");
    return excerpt;
}

/* How many bytes of padding stand at one end. */
static inline size_t padding(input_text text, bool at_end)
{
    if (text.start == text.end)
        return 0;
    unsigned char outermost = (unsigned char)(at_end ? text.end[-1] : text.start[0]);
    if (outermost < 0x80)
        return outermost == ' ' || (outermost >= '\t' && outermost <= '\r');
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

void input_copy_plain(char *copy, input_text text)
{
    while (text.start < text.end) {
        size_t length = *text.start & 0x80 ? padding(text, false) : 0;
        if (length == 0)
            *copy++ = *text.start++;
        for (size_t i = 0; length > 0 && i < WIDE_INVISIBLES; i++)
            if (strncmp(text.start, invisibles[i], length) == 0)
                *copy++ = ' ';
        text.start += length;
    }
    *copy = '\0';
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

bool input_is_blank(input_text line)
{
    return input_has_only(input_trim(line), " \t,;|\"");
}

#define BOX "\xe2[\x94\x95]." /* U+2500 to U+257F */

bool input_is_decoration(input_text line)
{
    static const char pattern[] =
        "^(([-+=|: ]|" BOX ")*(--|==|" BOX ")([-+=|: ]|" BOX ")*|```[`a-z]*"
        "|(" BOX " +(u?int[0-9]+|varchar|timestamp|double|date|boolean)[a-z ]*)+" BOX
        "|(mysql|mariadb [^ ]*|sqlite|sql|[a-z0-9_]+=[*!]?)[>#]( *[^0-9 ].*)?|bye|empty set .*"
        "|\\(?[0-9]+ rows?(\\(s\\))?( (in set|selected|affected|returned).*)?\\)?"
        "|(time|run time|elapsed): (real )?[0-9:]+[.,][0-9]+( ?[a-z].*)?)$";
    static regex_t compiled;
    static bool ready;
    ready = ready || regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
    line = input_trim(line);
    regmatch_t whole = {0, (regoff_t)input_length(line)};
    return ready && regexec(&compiled, line.start, 1, &whole, REG_STARTEND) == 0;
}
