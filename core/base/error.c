#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const sentences[] = {
    [0] = "success",
    [-SLEET_EINVAL] = "invalid option or argument, or not permitted here",
    [-SLEET_EAGAIN] = "no ID is available without waiting",
    [-SLEET_EBUSY] = "the machine ID is held, or none is free",
    [-SLEET_ECLOCK] = "the clock is behind, stands still or has stepped too far",
    [-SLEET_ELEASE] = "no ID is safe until the registry can be written and the machine ID is held",
    [-SLEET_EFORKED] = "the generator belongs to the parent process",
    [-SLEET_EEXHAUSTED] = "the layout's time is used up",
    [-SLEET_EIO] = "the registry or the system failed",
    [-SLEET_ECLOSED] = "the generator has been shut down",
};
_Static_assert(sizeof sentences / sizeof *sentences == 1 - SLEET_ECLOSED,
               "a sentence for each code");

const char *sleet_strerror(int code)
{
    return code <= 0 && code >= SLEET_ECLOSED ? sentences[-code] : "unknown error code";
}

void sleet_set_error(sleet_error *error, int code, const char *format, ...)
{
    if (!error)
        return;
    sleet_error fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);

    /* Messages quote users' text, and end up in terminals and line-based logs. */
    for (char *letter = fresh.message; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    *error = fresh;
}

void sleet_set_errno(sleet_error *error, const char *action, const char *path)
{
    /* A long path loses its start rather than push the cause out of the message. */
    enum { PATH_SHOWN = 150 };
    size_t length = strlen(path);
    size_t cut = length > PATH_SHOWN ? length - PATH_SHOWN : 0;
    sleet_set_error(error, SLEET_EIO, "cannot %s %s%s: %s", action, cut ? "..." : "", path + cut,
                    strerror(errno));
}
