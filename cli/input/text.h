/* Pieces of a line, and the wrapping that people's tools put around a value. */
#ifndef INPUT_TEXT_H
#define INPUT_TEXT_H

#include <regex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* What the reader's layers return in place of 0. A failure has been reported. */
enum { INPUT_END = -1, INPUT_FAILED = -2, INPUT_OPEN_QUOTE = -3 };

#define input_refuse(error, ...) \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), INPUT_FAILED)

typedef struct {
    const char *start;
    const char *end;
} input_text;

/* Text for a message, cut short. */
typedef struct {
    char text[72];
} input_excerpt;

static inline size_t input_length(input_text text)
{
    return (size_t)(text.end - text.start);
}

static inline input_text input_text_of(const char *string)
{
    return (input_text){string, string + strlen(string)};
}

static inline bool input_is_same(input_text one, input_text other)
{
    return input_length(one) == input_length(other) &&
           memcmp(one.start, other.start, input_length(one)) == 0;
}

input_excerpt input_excerpt_of(input_text text);

/* Less white space, invisible characters and byte-order marks at both ends. */
input_text input_trim(input_text text);

/* Copies it as a string, with a plain space for each unusual one, and without invisible marks. */
void input_copy_plain(char *copy, input_text text);

/* Less padding, quotes, and a spreadsheet's marks for text: ="1" and '1. */
input_text input_unwrap(input_text text);

/* The same for a line that holds one value, which may have separators after it. */
input_text input_unwrap_line(input_text line);

/* Ignores the case of ASCII letters. */
bool input_equals(input_text text, const char *name);

/* Whether every character is one of `letters`; true of empty text. */
bool input_has_only(input_text text, const char *letters);

/* Nothing but white space, separators and empty quotes. */
bool input_is_blank(input_text line);

/* What tools print around a table: rules, code fences, prompts, row counts and timings. */
bool input_is_decoration(input_text line);

#endif
