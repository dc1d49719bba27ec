/* Times and durations as text, for a message. */
#ifndef SLEET_SPELL_H
#define SLEET_SPELL_H

#include <sleet.h>

#include <stdio.h>

typedef struct {
    char text[SLEET_TIME_TEXT_SIZE];
} sleet_time_text;

static inline sleet_time_text sleet_spell(int64_t unix_ms)
{
    sleet_time_text result;
    sleet_format_time(unix_ms, result.text, sizeof result.text);
    return result;
}

/* "150 ms", "3.2 s", "90 minutes" or "52 years". A unit above the second is used from two of it on,
 * and a count below ten keeps one decimal. The point is a point in every locale. */
static inline sleet_time_text sleet_spell_duration(int64_t ms)
{
    static const struct {
        uint64_t ms, from;
        char name[8];
    } units[] = {{31556952000, 2, "years"}, {86400000, 2, "days"}, {3600000, 2, "hours"},
                 {60000, 2, "minutes"},     {1000, 1, "s"},        {1, 0, "ms"}};
    uint64_t size = ms < 0 ? -(uint64_t)ms : (uint64_t)ms;
    size_t i = 0;
    while (size < units[i].from * units[i].ms)
        i++;
    uint64_t unit = units[i].ms;
    unsigned tenths = size < 10 * unit ? (unsigned)((10 * size + unit / 2) / unit) : 0;

    sleet_time_text result;
    const char *sign = ms < 0 ? "-" : "";
    if (tenths % 10)
        snprintf(result.text, sizeof result.text, "%s%u.%u %.7s", sign, tenths / 10, tenths % 10,
                 units[i].name);
    else
        snprintf(result.text, sizeof result.text, "%s%u %.7s", sign,
                 (unsigned)((size + unit / 2) / unit), units[i].name);
    return result;
}

#endif
