/* A value is held back until its record or list goes on, so that one which was cut short is never
 * taken for whole. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#include "common/report.h"
#include "input.h"

enum { DEPTH_MAX = 64 };

typedef struct {
    const char *path; /* what is left of it here: "" at its end, NULL if it leads elsewhere */
    bool is_array, found;
    size_t name_length; /* of the keys that lead here, in `name` */
    bool in_list;       /* it lies in an array that the path does not pass through */
} level;

/* The values of the present record that look like IDs, and are not at the path. */
typedef struct {
    size_t count;
    input_excerpt name; /* of the first, or of one that lies below the path's end */
    int64_t id;
    uint64_t line;
    bool in_list;
} rivals;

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
    input_excerpt name; /* the keys that lead to the present value, joined by dots */
    bool at_id;         /* the last of them is one under which a record has its ID */
    rivals rivals;
    input_excerpt nested; /* the keys of an ID in a list within a record, or empty */
    bool in_string, in_word, after_backslash, after_comma;
    unsigned char text[2 * INPUT_LINE_MAX + 8];
} input_json;

static void hold(input_json *json, int64_t id)
{
    json->held = id;
    json->held_rank = json->rank;
    json->held_line = json->reading->lines->number;
}

/* A tree's children are rows like their parent, and a post's mentions are not. Nothing in the file
 * tells the two apart, so an audit has to ask. */
static int judge_nested(input_json *json)
{
    input_reading *reading = json->reading;
    if (reading->sink->is_audit)
        return input_fail(reading->lines, json->held_line,
                          "'%s' holds IDs too; give --column %s to leave them out, or --match to "
                          "read all",
                          json->nested.text, json->held_rank == 2 ? "id_str" : json->levels->path);
    if (!reading->any_nested)
        input_say(reading->lines, json->held_line,
                  "the IDs of nested lists, such as '%s', are not read", json->nested.text);
    reading->any_nested = true;
    return 0;
}

static int release(input_json *json)
{
    input_reading *reading = json->reading;
    if (!json->held_rank)
        return json->status == 0;
    if (json->rivals.count > 0 && input_is_in_doubt(reading, json->held))
        json->status = input_fail(reading->lines, json->held_line,
                                  "'%s' looks more like an ID than '%s' does; give --column",
                                  json->rivals.name.text, json->levels->path);
    else if (json->held >= 0 && *json->nested.text && judge_nested(json) != 0)
        json->status = INPUT_FAILED;
    else
        json->status = input_deliver(reading, json->held, json->held_line, &json->error);
    json->held_rank = 0;
    json->rivals.count = 0;
    return json->status == 0;
}

static int refuse_path(input_json *json)
{
    const input_settings *settings = json->reading->settings;
    if (settings->times && !settings->column)
        return input_refuse(&json->error, "in JSON, --column names the key of the times");
    return input_refuse(&json->error,
                        "there is no key '%.64s' with %s; --column takes a path such as %s",
                        json->levels->path, settings->times ? "a time" : "an ID",
                        json->rivals.count ? json->rivals.name.text
                        : settings->times  ? "data.created"
                                           : "data.id");
}

/* As in a table with no column named id, the only value of the first record that looks like an ID
 * decides. */
static void hold_missing(input_json *json)
{
    input_reading *reading = json->reading;
    const rivals *only = &json->rivals;
    if (reading->settings->column || reading->any_value || only->count != 1 || only->in_list) {
        hold(json, refuse_path(json));
        return;
    }
    reading->json_path = only->name;
    input_say(reading->lines, only->line, "reading IDs from '%s'; --column chooses another key",
              only->name.text);
    hold(json, only->id);
    json->held_line = only->line;
}

static void note_key(input_json *json, input_text key)
{
    level *top = json->top;
    char *at = json->name.text + top->name_length, *end = json->name.text + sizeof json->name - 1;
    if (top->name_length > 0 && at < end)
        *at++ = '.';
    *(char *)mempcpy(at, key.start, MIN(input_length(key), (size_t)(end - at))) = '\0';
    const char *path = json->levels->path, *dot = strrchr(path, '.');
    json->at_id = input_equals(key, "id") || input_equals(key, "id_str") ||
                  input_equals(key, dot ? dot + 1 : path);
}

static int on_key(void *context, const unsigned char *letters, size_t length)
{
    input_json *json = context;
    const input_settings *settings = json->reading->settings;
    const char *path = json->top->path, *key = (const char *)letters;
    note_key(json, (input_text){key, key + length});
    bool is_default = path == json->levels->path && !settings->column && strcmp(path, "id") == 0;
    if (is_default && settings->times)
        return json->path = NULL, true;
    json->rank = 1 + (is_default && input_equals((input_text){key, key + length}, "id_str"));
    bool leads = path && *path && strlen(path) >= length && strncasecmp(path, key, length) == 0 &&
                 (path[length] == '\0' || path[length] == '.');
    json->path = json->rank == 2 ? "" : leads ? path + length + (path[length] == '.') : NULL;
    return true;
}

static void pass_over(input_json *json, input_text value)
{
    const input_settings *settings = json->reading->settings;
    level *top = json->top;
    bool is_below = top->path && !*top->path; /* as in MongoDB's {"$numberLong": "5"} */
    if (json->reading->sink->is_audit)
        input_pass_over(json->reading, value, json->reading->lines->number);
    if (!is_below && !input_is_likely_id(value, settings))
        return;
    if (top->is_array)
        json->name.text[top->name_length] = '\0';
    if (json->rivals.count++ == 0 || is_below)
        json->rivals = (rivals){json->rivals.count, json->name,
                                input_parse(value, settings, &(sleet_error){0}),
                                json->reading->lines->number, top->in_list};
    json->rivals.count += json->rivals.id < 0; /* a key is not chosen for a damaged value */
    if (!settings->column && json->at_id && !top->is_array && top->in_list)
        json->nested = json->name;
}

static int on_value(void *context, const unsigned char *letters, size_t length)
{
    input_json *json = context;
    const input_settings *settings = json->reading->settings;
    input_text value =
        input_trim((input_text){(const char *)letters, (const char *)letters + length});
    level *top = json->top;
    if (top->is_array ? !top->path : !json->path || *json->path)
        return pass_over(json, value), true;
    if (top->is_array && !release(json))
        return false;
    top->found = true;
    if (top->is_array && *top->path && (settings->column || top != json->levels + 1))
        hold(json, refuse_path(json));
    else if (top->is_array && settings->times && json->levels->found)
        hold(json, input_refuse(&json->error, "each row is an array, and a row needs one time"));
    else if (json->rank == json->held_rank)
        hold(json, input_refuse(&json->error, "the %s's key appears twice", input_noun(settings)));
    else if (json->rank > json->held_rank)
        hold(json, input_parse(value, settings, &json->error));
    return true;
}

static int enter(input_json *json, bool is_array)
{
    const input_reading *reading = json->reading;
    const level *parent = json->top;
    if (parent == json->levels + DEPTH_MAX || (parent->is_array && parent->path && !release(json)))
        return false;
    const char *path = parent->is_array ? parent->path : json->path;
    /* Jackson writes a date as [2023,3,14]. Each number would get an ID, and shift the rows. */
    if (is_array && reading->settings->times && path && !*path) {
        json->status = input_fail(reading->lines, reading->lines->number,
                                  "'%.64s' is an array, and a row needs one time; export each time "
                                  "as one string or number",
                                  json->levels->path);
        return false;
    }
    *++json->top = (level){
        .path = path,
        .is_array = is_array,
        .found = is_array && path, /* a list of rows may be empty */
        .name_length = parent->is_array ? parent->name_length : strlen(json->name.text),
        .in_list = parent->in_list || (is_array && !path),
    };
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
        hold_missing(json);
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
    const char *column = reading->settings->column;
    *json->top = (level){.path = column ? column : reading->json_path.text, .is_array = true};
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
