#include "terminal.h"

#include <stdio.h>

/* The length of the character at `text`, or 0 if a terminal might obey it. */
static size_t harmless_length(const unsigned char *text)
{
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f && *text != '\\';
    if (*text < 0xc2 || *text > 0xf4)
        return 0;
    /* This leaves out the controls from U+0080, and long spellings of those below. */
    unsigned lowest_second = *text == 0xc2 || *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    size_t length = 2U + (*text >= 0xe0) + (*text >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if (text[i] < (i == 1 ? lowest_second : 0x80) || text[i] > 0xbf)
            return 0;
    return length;
}

int terminal_print(const char *text)
{
    int characters = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = harmless_length(at);
        if (length == 0) {
            characters += printf("\\x%02x", *at++);
            continue;
        }
        fwrite(at, 1, length, stdout);
        at += length;
        characters++;
    }
    return characters;
}
