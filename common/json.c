#include "json.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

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

void cli_json_string(FILE *out, const char *text)
{
    json_t *value = cli_json_text(text);
    json_dumpf(value, out, JSON_ENCODE_ANY);
    json_decref(value);
}
