/* Pieces of a line, and the wrapping that people's tools put around a value. */
#ifndef INPUT_TEXT_H
#define INPUT_TEXT_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    const char *start;
    const char *end;
} input_text;

/* Text for a message: cut short, and with no control characters. */
typedef struct {
    char text[72];
} input_excerpt;

static inline size_t input_length(input_text text)
{
    return (size_t)(text.end - text.start);
}

input_text input_text_of(const char *string);
input_excerpt input_excerpt_of(input_text text);

/* Less white space, invisible characters and byte-order marks at both ends. */
input_text input_trim(input_text text);

/* Less padding, quotes, and a spreadsheet's marks for text: ="1" and '1. */
input_text input_unwrap(input_text text);

/* The same for a line that holds one value, which may have separators after it. */
input_text input_unwrap_line(input_text line);

/* Ignores the case of ASCII letters. */
bool input_equals(input_text text, const char *name);

/* Whether every character is one of `letters`; true of empty text. */
bool input_has_only(input_text text, const char *letters);

/* Whether it holds something as long as a real ID, intact or not, and unlike a word or a count. */
bool input_resembles_id(input_text text, sleet_form form);

#endif
