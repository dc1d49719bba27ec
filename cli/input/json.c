/* A value is held back until its record or list goes on, so that one which was cut short is never
 * taken for whole. */
#include "json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "common/report.h"

enum { DEPTH_MAX = 64 };

typedef struct {
    const char *path; /* what is left of it here: "" at its end, NULL if it leads elsewhere */
    bool is_array, found;
} level;

typedef struct input_json {
    input_reading *reading;
    yajl_handle parser;
    int status;
    level levels[DEPTH_MAX + 1], *top;
    const char *path;    /* below the last key */
    int rank, held_rank; /* id_str beats id, which may have been through a double; 0 if none */
    int64_t held;
    uint64_t held_line;
    sleet_error error;
    bool in_string, in_word, after_backslash, after_comma;
    unsigned char text[2 * INPUT_LINE_MAX + 8];
} input_json;

static void hold(input_json *json, int64_t id)
{
    json->held = id;
    json->held_rank = json->rank;
    json->held_line = json->reading->lines->number;
}

static int release(input_json *json)
{
    if (json->held_rank)
        json->status = input_deliver(json->reading, json->held, json->held_line, &json->error);
    json->held_rank = 0;
    return json->status == 0;
}

static int refuse_path(input_json *json)
{
    const input_settings *settings = json->reading->settings;
    if (settings->times && !settings->column)
        return input_refuse(&json->error, "in JSON, --column names the key of the times");
    return input_refuse(&json->error,
                        "there is no key '%.64s' with %s; --column takes a path such as data.%s",
                        json->levels->path, settings->times ? "a time" : "an ID",
                        settings->times ? "created" : "id");
}

static int on_key(void *context, const unsigned char *letters, size_t length)
{
    input_json *json = context;
    const char *path = json->top->path, *key = (const char *)letters;
    bool is_default = path == json->levels->path && !json->reading->settings->column;
    if (is_default && json->reading->settings->times)
        return json->path = NULL, true;
    json->rank = 1 + (is_default && input_equals((input_text){key, key + length}, "id_str"));
    bool leads = path && *path && strlen(path) >= length && strncasecmp(path, key, length) == 0 &&
                 (path[length] == '\0' || path[length] == '.');
    json->path = json->rank == 2 ? "" : leads ? path + length + (path[length] == '.') : NULL;
    return true;
}

static int on_value(void *context, const unsigned char *letters, size_t length)
{
    input_json *json = context;
    const input_settings *settings = json->reading->settings;
    level *top = json->top;
    if (top->is_array ? !top->path || !release(json) : !json->path || *json->path)
        return json->status == 0;
    top->found = true;
    input_text value = {(const char *)letters, (const char *)letters + length};
    if (top->is_array && *top->path && (settings->column || top != json->levels + 1))
        hold(json, refuse_path(json));
    else if (json->rank == json->held_rank)
        hold(json, input_refuse(&json->error, "the %s's key appears twice", input_noun(settings)));
    else if (json->rank > json->held_rank)
        hold(json, input_parse(input_trim(value), settings, &json->error));
    return true;
}

static int enter(input_json *json, bool is_array)
{
    const level *parent = json->top;
    if (parent == json->levels + DEPTH_MAX || (parent->is_array && parent->path && !release(json)))
        return false;
    const char *path = parent->is_array ? parent->path : json->path;
    /* A list of rows may be empty. A row whose time is an empty list has no time. */
    bool is_time = json->reading->settings->times && path && !*path;
    *++json->top = (level){path, is_array, is_array && path && !is_time};
    return true;
}

static int on_object(void *json)
{
    return enter(json, false);
}

static int on_array(void *json)
{
    return enter(json, true);
}

static int on_end(void *context)
{
    input_json *json = context;
    const level *ended = json->top--;
    json->top->found |= ended->found;
    if (!ended->path || !(ended->is_array || json->top->is_array))
        return true;
    if (!ended->found)
        hold(json, refuse_path(json));
    return release(json);
}

/* Programs that write JSON lines stray from the standard, and yajl does not. So bare words such as
 * NaN get quotes, as numbers do with them; a last comma goes; "C:\dir" and tabs become legal. */
static size_t standardise(input_json *json, input_text line, bool ends)
{
    unsigned char *end = json->text;
    for (const char *at = line.start; at < line.end + ends; at++) {
        unsigned char letter = at < line.end ? (unsigned char)*at : '\n';
        if (json->in_string) {
            bool is_code = letter == 'u' && (at + 1 == line.end || isxdigit((unsigned char)at[1]));
            if (json->after_backslash && letter != '"' && letter != '\\' && letter != '/' &&
                !is_code)
                *end++ = '\\';
            json->in_string = json->after_backslash || letter != '"';
            json->after_backslash = !json->after_backslash && letter == '\\';
            *end++ = letter < ' ' && letter != '\n' ? ' ' : letter;
            continue;
        }
        bool in_word = isalnum(letter) || letter == '-' || letter == '+' || letter == '.';
        if (json->after_comma && !isspace(letter) && letter != '}' && letter != ']')
            *end++ = ',';
        if (in_word != json->in_word)
            *end++ = '"';
        if (letter != ',')
            *end++ = letter;
        json->after_comma = letter == ',' || (json->after_comma && isspace(letter));
        json->in_word = in_word;
        json->in_string = letter == '"';
    }
    return (size_t)(end - json->text);
}

static void stop(input_reading *reading)
{
    if (reading->json && reading->json->parser)
        yajl_free(reading->json->parser);
    free(reading->json);
    reading->json = NULL;
    reading->json_start = 0;
}

static bool start(input_reading *reading)
{
    static const yajl_callbacks callbacks = {
        .yajl_string = on_value, on_object, on_key, on_end, on_array, on_end};
    input_json *json = reading->json = calloc(1, sizeof *json);
    if (!json || !(json->parser = yajl_alloc(&callbacks, NULL, json)))
        return false;
    json->reading = reading;
    json->top = json->levels;
    *json->top = (level){reading->settings->column ? reading->settings->column : "id", true, false};
    json->rank = 1;
    return yajl_config(json->parser, yajl_allow_multiple_values, 1) &&
           yajl_config(json->parser, yajl_dont_validate_strings, 1);
}

/* Only a value that began on this line can be skipped: nothing shows where another would end. */
static int refuse_syntax(input_reading *reading, const char *fault)
{
    uint64_t number = reading->lines->number, first = reading->json_start;
    sleet_error error;
    int id = input_refuse(&error, "%.*s, in the JSON that starts on line %" PRIu64,
                          (int)strcspn(fault, ".\n"), fault, first);
    stop(reading);
    return input_deliver(reading, id, number, &error) == 0 && first == number ? 0 : INPUT_FAILED;
}

int input_read_json(input_reading *reading, input_text line)
{
    if (!reading->json && !start(reading))
        return cli_fail(INPUT_FAILED, "out of memory");
    input_json *json = reading->json;
    const input_lines *lines = reading->lines;
    reading->json_start = reading->json_start ? reading->json_start : lines->number;
    yajl_status result = yajl_parse(json->parser, json->text, standardise(json, line, !lines->cut));
    if (result == yajl_status_client_canceled)
        return json->status ? json->status : refuse_syntax(reading, "more than 64 levels");
    if (result != yajl_status_ok) {
        unsigned char *fault = yajl_get_error(json->parser, false, NULL, 0);
        input_excerpt copy = input_excerpt_of(input_text_of((const char *)fault));
        yajl_free_error(json->parser, fault);
        return refuse_syntax(reading, copy.text);
    }
    bool must_end = !lines->cut && reading->json_lines && reading->settings->skip_bad;
    if (lines->cut || json->top > json->levels)
        return must_end ? refuse_syntax(reading, "the end is missing") : 0;
    reading->json_lines |= reading->json_start == lines->number && reading->any_value;
    reading->json_start = 0;
    json->after_comma = false;
    return release(json) ? 0 : INPUT_FAILED;
}

int input_finish_json(input_reading *reading, int last_status)
{
    int status = last_status == INPUT_END ? 0 : last_status;
    if (status == 0 && reading->json_start)
        status = refuse_syntax(reading, "the end is missing");
    stop(reading);
    return status;
}
