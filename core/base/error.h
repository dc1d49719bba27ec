/* Filling a sleet_error. */
#ifndef SLEET_ERROR_H
#define SLEET_ERROR_H

#include <sleet.h>

/* Sets `error`, which may be NULL. The arguments may point into its old message. */
__attribute__((cold, format(printf, 3, 4))) void sleet_set_error(sleet_error *error, int code,
                                                                 const char *format, ...);

/* The same, with `code` as its value. A macro, so that the analyser sees the value too. */
#define sleet_fail(error, code, ...) (sleet_set_error(error, code, __VA_ARGS__), (code))

/* SLEET_EIO with "cannot <action> <path>: <errno's text>". */
#define sleet_fail_errno(error, action, path) (sleet_set_errno(error, action, path), SLEET_EIO)
__attribute__((cold)) void sleet_set_errno(sleet_error *error, const char *action,
                                           const char *path);

#endif
