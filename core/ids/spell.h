/* A time as text, for a message. */
#ifndef SLEET_SPELL_H
#define SLEET_SPELL_H

#include <sleet.h>

typedef struct {
    char text[SLEET_TIME_TEXT_SIZE];
} sleet_time_text;

static inline sleet_time_text sleet_spell(int64_t unix_ms)
{
    sleet_time_text result;
    sleet_format_time(unix_ms, result.text, sizeof result.text);
    return result;
}

#endif
