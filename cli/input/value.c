#include "value.h"

#include <stdio.h>
#include <string.h>

static bool spells(input_text value, sleet_form form, size_t width)
{
    return input_length(value) == width && sleet_parse(value.start, width, form, NULL) >= 0;
}

static const char *likely_form(input_text value)
{
    if (!input_resembles_id(value, SLEET_FORM_BASE62))
        return NULL;
    if (spells(value, SLEET_FORM_HEX, 16) || spells(value, SLEET_FORM_HEX, 18))
        return "hex";
    if (spells(value, SLEET_FORM_BASE32, 13))
        return "base32";
    if (spells(value, SLEET_FORM_BASE58, 11) || spells(value, SLEET_FORM_BASE62, 11))
        return "base58 or base62";
    return NULL;
}

int64_t input_parse(input_text value, const input_settings *settings, sleet_error *error)
{
    int64_t id = sleet_parse(value.start, input_length(value), settings->form, error);
    if (id > settings->highest) {
        snprintf(error->message, sizeof error->message,
                 "'%s' has more bits than the layout's fields; check --layout",
                 input_excerpt_of(value).text);
        return error->code = SLEET_EINVAL;
    }
    const char *form = id < 0 && settings->form == SLEET_FORM_DECIMAL ? likely_form(value) : NULL;
    if (form) {
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, "; try --from %s", form);
    }
    return id;
}
