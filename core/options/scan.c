#include "options/scan.h"

#include "base/error.h"

#define SPACE " \t\n\r\f\v"

/* As in libpq, a backslash takes the next character as it is. Returns where the value ended. */
static char *unquote(char *text)
{
    bool quoted = *text == '\'';
    char *from = text + quoted;
    char *to = text;
    while (*from && (quoted ? *from != '\'' : !strchr(SPACE, *from))) {
        from += *from == '\\' && from[1];
        *to++ = *from++;
    }
    if (quoted && (!*from || (from[1] && !strchr(SPACE, from[1]))))
        return NULL;
    from += *from != '\0';
    *to = '\0';
    return from;
}

int sleet_scan_pair(char **text, bool (*is_name)(const char *word, size_t length), char **name,
                    char **value, sleet_error *error)
{
    *name = *text + strspn(*text, SPACE);
    if (!**name)
        return 0;
    char *name_end = *name + strcspn(*name, "=:@" SPACE);
    char *equals = name_end + strspn(name_end, SPACE);
    if (*equals != '=' || name_end == *name) {
        /* Only the leading word is shown: the rest may be an address with a password in it. */
        int shown = (int)sleet_min((int64_t)strcspn(*name, ":@" SPACE), 64);
        return sleet_fail(error, SLEET_EINVAL,
                          "'%.*s': expected name=value pairs, apart by white space", shown, *name);
    }
    *name_end = '\0';
    *value = equals + 1 + strspn(equals + 1, SPACE);
    /* As from machine=$UNSET in a script. */
    size_t word = strcspn(*value, "=" SPACE);
    if (equals == name_end && *value > equals + 1 && (*value)[word] == '=' &&
        is_name(*value, word)) {
        *text = *value;
        *value = name_end;
        return 1;
    }
    *text = unquote(*value);
    if (!*text)
        return sleet_fail(error, SLEET_EINVAL,
                          "%.64s: a quoted value must end with a quote, then white space", *name);
    return 1;
}

/* Moves *text past one or more digits. */
static bool take_digits(const char **text, int64_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return false;
    return *text > start;
}

bool sleet_scan_number(const char *text, int64_t lowest, int64_t highest, int64_t *number)
{
    int64_t value;
    if (!take_digits(&text, &value) || *text || value < lowest || value > highest)
        return false;
    *number = value;
    return true;
}

bool sleet_scan_duration(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},
                 {"us", SLEET_US_NS},
                 {"ms", SLEET_MS_NS},
                 {"s", SLEET_SECOND_NS},
                 {"m", 60 * SLEET_SECOND_NS},
                 {"h", 3600 * SLEET_SECOND_NS}};

    int64_t whole;
    if (!take_digits(&text, &whole))
        return false;
    const char *fraction = text + (*text == '.');
    const char *unit = fraction + strspn(fraction, "0123456789");
    *ns = 0;
    if (whole == 0 && !*text)
        return true;

    for (size_t i = 0; i < SLEET_COUNT(units); i++) {
        if (strcmp(unit, units[i].name) != 0)
            continue;
        int64_t part = 0;
        for (int64_t place = units[i].ns / 10; fraction < unit; place /= 10)
            part += place * (*fraction++ - '0');
        return !__builtin_mul_overflow(whole, units[i].ns, ns) &&
               !__builtin_add_overflow(*ns, part, ns);
    }
    return false;
}
