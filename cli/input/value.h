/* From one value to an ID, with advice where it is none. */
#ifndef INPUT_VALUE_H
#define INPUT_VALUE_H

#include "text.h"

typedef struct {
    sleet_form form;
    int64_t highest;    /* that the layout can hold */
    const char *column; /* a name, a JSON key, or NULL */
    size_t position;    /* the column counted from 1, where it was given as a number; else 0 */
} input_settings;

/* The ID, or a negative code. */
int64_t input_parse(input_text value, const input_settings *settings, sleet_error *error);

#endif
