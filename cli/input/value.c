#include "value.h"

#include <ctype.h>

enum { ID_LETTERS_MIN = 10, GROUPS_MAX = 10 };

bool input_resembles_id(input_text text, const input_settings *settings)
{
    bool has_letters = settings->form != SLEET_FORM_DECIMAL && settings->form != SLEET_FORM_PADDED;
    int digits = 0, characters = 0, digits_min = 0;
    for (int64_t rest = settings->lowest; rest > 0; rest /= 10)
        digits_min++;
    bool word_has_digit = false;
    for (const char *at = text.start; at < text.end; at++) {
        unsigned char letter = (unsigned char)*at;
        /* What a spreadsheet leaves of one: 1.2316E+18. */
        if (digits > 0 && tolower(letter) == 'e' && text.end - at >= 4 && at[1] == '+' &&
            at[2] == '1' && at[3] - '0' + 11 >= digits_min && at[3] <= '8')
            return true;
        digits = isdigit(letter) ? digits + 1 : 0;
        characters = isalnum(letter) ? characters + 1 : 0;
        word_has_digit = characters > 0 && (word_has_digit || digits > 0);
        if (has_letters ? word_has_digit && characters >= ID_LETTERS_MIN : digits >= digits_min)
            return true;
    }
    return false;
}

static const char *likely_form(input_text value)
{
    size_t width = input_length(value);
    if (!input_resembles_id(value, &(input_settings){.form = SLEET_FORM_HEX}))
        return NULL;
    /* Most z-base-32 also reads as Crockford's base32, as another number. */
    if ((width == 12 || width == 13) &&
        sleet_parse(value.start, width, SLEET_FORM_ZBASE32, NULL) >= 0)
        return "zbase32 if bwmarrin/snowflake wrote it, else base32";
    sleet_form form = width == 13 ? SLEET_FORM_BASE32 : SLEET_FORM_HEX;
    if ((width == 13 || width == 16 || width == 18) &&
        sleet_parse(value.start, width, form, NULL) >= 0)
        return sleet_form_name(form);
    return width == 11 && sleet_parse(value.start, width, SLEET_FORM_BASE62, NULL) >= 0
               ? "base58 or base62"
               : NULL;
}

bool input_is_likely_id(input_text text, const input_settings *settings)
{
    if (settings->times || !input_resembles_id(text, settings))
        return false;
    int64_t id = sleet_parse(text.start, input_length(text), settings->form, NULL);
    return id < 0 ? input_has_only(text, "0123456789.eE+") &&
                        memchr(text.start, '+', input_length(text))
                  : id <= settings->highest;
}

int64_t input_parse(input_text value, const input_settings *settings, sleet_error *error)
{
    if (settings->times)
        return input_parse_time(value, settings->times, error);
    int64_t id = sleet_parse(value.start, input_length(value), settings->form, error);
    if (id > settings->highest)
        return input_refuse(error, "'%s' has more bits than the layout's fields; check --layout",
                            input_excerpt_of(value).text);
    const char *form = id < 0 && settings->form == SLEET_FORM_DECIMAL ? likely_form(value) : NULL;
    if (form) {
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, "; try --from %s", form);
    }
    return id;
}

bool input_next_match(const regex_t *match, input_text line, size_t *offset, input_text *value)
{
    regmatch_t groups[GROUPS_MAX] = {{(regoff_t)*offset, (regoff_t)input_length(line)}};
    if (*offset >= input_length(line) ||
        regexec(match, line.start, GROUPS_MAX, groups, REG_STARTEND))
        return false;
    *offset = (size_t)groups->rm_eo + (groups->rm_so == groups->rm_eo);
    size_t first = 1;
    while (first < GROUPS_MAX && groups[first].rm_so < 0)
        first++;
    const regmatch_t *group = &groups[first % GROUPS_MAX];
    *value = (input_text){line.start + group->rm_so, line.start + group->rm_eo};
    return true;
}
