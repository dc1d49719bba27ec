/* The whole line is checked, not just the way to the key: two records torn into one line must not
 * pass for one. */
#include "json.h"

#include <ctype.h>
#include <string.h>

enum { DEPTH_MAX = 64 };

typedef struct {
    const char *at;
    const char *end;
    input_text found;
    const char *fault;
} scanner;

static const char malformed[] = "expected JSON lines: one whole object on each line";

static bool refuse(scanner *scan, const char *fault)
{
    scan->fault = fault;
    return false;
}

static void skip_spaces(scanner *scan)
{
    while (scan->at < scan->end && (*scan->at == ' ' || *scan->at == '\t'))
        scan->at++;
}

static bool take(scanner *scan, char letter)
{
    skip_spaces(scan);
    if (scan->at == scan->end || *scan->at != letter)
        return false;
    scan->at++;
    return true;
}

/* After the opening quote. Escapes stay as they are written. */
static bool read_string(scanner *scan, input_text *text)
{
    text->start = scan->at;
    while (scan->at < scan->end && *scan->at != '"')
        scan->at += *scan->at == '\\' && scan->at + 1 < scan->end ? 2 : 1;
    text->end = scan->at;
    return take(scan, '"');
}

/* A number, true, false or null, or the likes of NaN, which some writers add. */
static bool read_word(scanner *scan, input_text *text)
{
    text->start = scan->at;
    while (scan->at < scan->end && (isalnum((unsigned char)*scan->at) || *scan->at == '-' ||
                                    *scan->at == '+' || *scan->at == '.'))
        scan->at++;
    text->end = scan->at;
    return text->end > text->start;
}

/* What is left of the path below this key: "" at its end, NULL if it leads elsewhere. */
static const char *follow(const char *path, input_text key)
{
    size_t length = input_length(key);
    if (!path || !*path || strlen(path) < length || strncasecmp(path, key.start, length) != 0)
        return NULL;
    if (path[length] == '\0')
        return path + length;
    return path[length] == '.' ? path + length + 1 : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): DEPTH_MAX bounds it */
static bool read_value(scanner *scan, const char *path, int depth);

static bool read_object(scanner *scan, const char *path, int depth)
{
    do {
        if (take(scan, '}'))
            return true;
        input_text key;
        if (!take(scan, '"') || !read_string(scan, &key) || !take(scan, ':') ||
            !read_value(scan, follow(path, key), depth))
            return false;
    } while (take(scan, ','));
    return take(scan, '}');
}

static bool read_array(scanner *scan, int depth)
{
    do {
        if (take(scan, ']'))
            return true;
        if (!read_value(scan, NULL, depth))
            return false;
    } while (take(scan, ','));
    return take(scan, ']');
}

static bool read_value(scanner *scan, const char *path, int depth)
{
    if (depth > DEPTH_MAX)
        return refuse(scan, "JSON may nest 64 levels deep");
    skip_spaces(scan);
    input_text value = {scan->at, NULL};
    bool valid;
    if (take(scan, '{'))
        valid = read_object(scan, path, depth + 1);
    else if (take(scan, '['))
        valid = read_array(scan, depth + 1);
    else
        valid = take(scan, '"') ? read_string(scan, &value) : read_word(scan, &value);
    if (!valid || !path || *path)
        return valid;

    if (scan->found.start)
        return refuse(scan, "the ID's key appears twice");
    scan->found = (input_text){value.start, value.end ? value.end : scan->at};
    return true;
}
/* NOLINTEND(misc-no-recursion) */

const char *input_json_find(input_text line, const char *path, input_text *value)
{
    line = input_trim(line);
    scanner scan = {.at = line.start, .end = line.end, .fault = malformed};
    if (!take(&scan, '{') || !read_object(&scan, path, 1))
        return scan.fault;
    take(&scan, ',');
    *value = scan.found;
    return scan.at == scan.end ? NULL : malformed;
}
