#include "registry/layout_history.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define TITLE "sleet registry "
#define VERSION "1"

_Static_assert(SLEET_ERAS_MAX *(SLEET_LAYOUT_KEY_SIZE + 40) + 100 < SLEET_LAYOUT_HISTORY_SIZE,
               "the longest layout history fits");

void sleet_layout_history_write(const sleet_layout_history *history,
                                char text[SLEET_LAYOUT_HISTORY_SIZE])
{
    text += sprintf(text, TITLE VERSION "\n");
    for (int i = 0; i < history->count; i++)
        text += sprintf(text, "layout %s from %" PRId64 "\n", history->eras[i].layout_key,
                        history->eras[i].from_ms);
    if (history->pending)
        text += sprintf(text, "pending %" PRId64 "\n", history->pending);
    sprintf(text, "end\n");
}

static bool take(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static int64_t take_number(const char **text)
{
    char *end;
    int64_t number = strtoll(*text, &end, 10);
    *text = end;
    take(text, "\n");
    return number;
}

static bool take_era(const char **text, sleet_layout_history *history)
{
    size_t length = strspn(*text, "tdms-0123456789");
    if (length == 0 || length >= SLEET_LAYOUT_KEY_SIZE || history->count == SLEET_ERAS_MAX)
        return false;
    sleet_era *era = &history->eras[history->count];
    memcpy(era->layout_key, *text, length);
    *text += length;
    if (!take(text, " from ") || sleet_layout_history_find(history, era->layout_key) >= 0)
        return false;
    era->from_ms = take_number(text);
    return history->count++ ? era->from_ms > era[-1].from_ms : era->from_ms == 0;
}

int sleet_layout_history_read(const char *text, sleet_layout_history *history, sleet_error *error)
{
    *history = (sleet_layout_history){0};
    if (!*text)
        return 0;
    const char *at = text;
    if (take(&at, TITLE) && !take(&at, VERSION "\n") && strspn(at, "0123456789") > 0)
        return sleet_fail(error, SLEET_EIO, "its layout record is of a newer sleet than this one");

    bool sound = true;
    while (sound && take(&at, "layout "))
        sound = take_era(&at, history);
    if (take(&at, "pending "))
        history->pending = take_number(&at);

    /* Writing it again finds every fault that the loose reading above let through. */
    char again[SLEET_LAYOUT_HISTORY_SIZE];
    sleet_layout_history_write(history, again);
    if (!sound || history->count < (history->pending ? 2 : 1) || strcmp(text, again) != 0)
        return sleet_fail(error, SLEET_EIO, "its layout record is damaged");
    return 0;
}

int sleet_layout_history_find(const sleet_layout_history *history, const char *layout_key)
{
    for (int i = 0; i < history->count; i++)
        if (strcmp(history->eras[i].layout_key, layout_key) == 0)
            return i;
    return -1;
}
