#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *cli_name = "sleet";

void cli_say(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    fprintf(stderr, "%s: %s\n", cli_name, line);
}

int cli_output_failed(void)
{
    static int status = -1;
    if (status >= 0)
        return status;
    status = errno == EPIPE ? CLI_OK
                            : cli_fail(CLI_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}

int cli_finish_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    int output_status = cli_output_failed();
    return status != CLI_OK ? status : output_status;
}

cli_digits cli_with_commas(int64_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    cli_digits grouped = {""};
    char *end = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i > (number < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return grouped;
}

cli_digits cli_spell_duration(double seconds)
{
    static const struct {
        double seconds, from;
        const char *name;
    } units[] = {{31556952, 2, "years"}, {86400, 2, "days"}, {3600, 2, "hours"},
                 {60, 2, "minutes"},     {1, 1, "s"},        {1e-3, 1, "ms"},
                 {1e-6, 0, "us"}};
    size_t i = 0;
    while ((seconds < 0 ? -seconds : seconds) < units[i].from * units[i].seconds)
        i++;
    double count = seconds / units[i].seconds;
    cli_digits result;
    snprintf(result.text, sizeof result.text, count > -10 && count < 10 ? "%.2g %s" : "%.0f %s",
             count, units[i].name);
    return result;
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static void *made(void *memory)
{
    if (!memory)
        exit(cli_fail(CLI_FAILED, "out of memory"));
    return memory;
}

/* The length of the character at `text`, or 0 if Jansson takes it for none. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= strnlen(text, 4); length++) {
        json_t *character = json_stringn(text, length);
        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *cli_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value || !text)
        return value;

    /* Paths and labels are any bytes, and Jansson refuses those. */
    char *mended = made(malloc(3 * strlen(text) + 1));
    char *end = mended;
    while (*text) {
        size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
        text += length ? length : 1;
    }
    value = made(json_stringn(mended, (size_t)(end - mended)));
    free(mended);
    return value;
}

void cli_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, cli_json_text(text));
}

void cli_put_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, made(json_integer(number)));
}

void cli_print_json(json_t *value)
{
    json_dumpf(made(value), stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(value);
}

void cli_print_members(const char *before, json_t *object, const char *after)
{
    fputs(before, stdout);
    json_dumpf(made(object), stdout, JSON_COMPACT | JSON_EMBED);
    fputs(after, stdout);
    json_decref(object);
}
