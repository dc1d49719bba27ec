/* IDs, their fields and other values, as the commands print them. */
#ifndef OUTPUT_FIELDS_H
#define OUTPUT_FIELDS_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    const char *name; /* only a-z and _, so it needs no quoting anywhere */
    sleet_role role;
    int width; /* that holds the name and every value */
} output_field;

typedef struct {
    size_t count;
    output_field at[5];
} output_fields;

/* The fields below time, under the layout's own names. `with_roles` adds "datacenter" and "machine"
 * where it has other names for those, so that a script need not know the layout. */
output_fields output_fields_of(const sleet_layout *layout, bool with_roles);

int64_t output_value(const sleet_parts *parts, sleet_role role);

typedef struct {
    char text[SLEET_TIME_TEXT_SIZE];
} output_text;

output_text output_time(int64_t unix_ms);
output_text output_id(int64_t id, sleet_form form);

/* Prints `text` and a line end. */
void output_line(const char *text);

/* Prints text that others wrote, with \xNN for control characters, backslashes and bytes that are
 * not UTF-8. Returns how many characters that took. */
int output_escaped(const char *text);

#endif
