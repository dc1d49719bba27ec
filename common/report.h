/* Exit statuses, messages on standard error, JSON and long numbers. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <sleet.h>

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

enum { CLI_OK = 0, CLI_FAILED = 1, CLI_USAGE = 2 };

/* What messages start with. */
extern const char *cli_name;

/* One line on standard error, with control characters made harmless. */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);

/* The same, with `status` as its value. */
#define cli_fail(status, ...) (cli_say(__VA_ARGS__), (status))

/* Reports a library error. SLEET_EINVAL is wrong usage; all else is a failure. */
static inline int cli_fail_with(const sleet_error *error)
{
    return cli_fail(error->code == SLEET_EINVAL ? CLI_USAGE : CLI_FAILED, "%s", error->message);
}

/* Call with errno as a failed write left it; reports once. A reader that has gone away is no
 * failure. Returns the exit status. */
int cli_output_failed(void);

/* Flushes standard output, and returns `status` unless that shows a failed write. */
int cli_finish_output(int status);

typedef struct {
    char text[32];
} cli_digits;

/* "4,096,000", whatever the locale. */
cli_digits cli_with_commas(int64_t number);

/* "100 us", "3.2 s" or "52 years". */
cli_digits cli_spell_duration(double seconds);

/* ---- JSON, by Jansson. Members keep the order in which they were put. ------------------------ */

/* A string in which bytes that are not UTF-8 have become U+FFFD; null for NULL. */
json_t *cli_json_text(const char *text);

void cli_put_text(json_t *object, const char *key, const char *text);
void cli_put_number(json_t *object, const char *key, int64_t number);

/* Prints `value` on one line of standard output, and frees it. */
void cli_print_json(json_t *value);

/* Prints an object without its braces, and frees it: for output that is built in pieces. */
void cli_print_members(const char *before, json_t *object, const char *after);

#endif
