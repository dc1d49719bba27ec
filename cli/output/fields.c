#include "fields.h"

#include <stdio.h>
#include <string.h>

static void add_field(output_fields *fields, const char *name, const sleet_field *field)
{
    size_t digits = strlen(output_id((INT64_C(1) << field->bits) - 1, SLEET_FORM_DECIMAL).text);
    size_t width = strlen(name) > digits ? strlen(name) : digits;
    fields->at[fields->count++] = (output_field){name, field->role, (int)width};
}

output_fields output_fields_of(const sleet_layout *layout, bool with_roles)
{
    output_fields fields = {0};
    const sleet_field *field;
    for (size_t i = 1; (field = sleet_field_at(layout, i)); i++) {
        const char *role = field->role == SLEET_FIELD_MACHINE ? "machine" : "datacenter";
        if (with_roles && field->role != SLEET_FIELD_SEQUENCE && strcmp(role, field->name) != 0)
            add_field(&fields, role, field);
        add_field(&fields, field->name, field);
    }
    return fields;
}

int64_t output_value(const sleet_parts *parts, sleet_role role)
{
    if (role == SLEET_FIELD_SEQUENCE)
        return parts->sequence;
    return role == SLEET_FIELD_MACHINE ? parts->machine : parts->datacenter;
}

output_text output_time(int64_t unix_ms)
{
    output_text result = {""};
    sleet_format_time(unix_ms, result.text, sizeof result.text);
    return result;
}

output_text output_id(int64_t id, sleet_form form)
{
    output_text result = {""};
    sleet_format(id, form, result.text, sizeof result.text);
    return result;
}

void output_line(const char *text)
{
    fputs_unlocked(text, stdout);
    putchar_unlocked('\n');
}
