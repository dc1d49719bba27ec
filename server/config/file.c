/* The syntax is that of sleet_open's options, with comments and double quotes besides. */
#include "config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"

#define BLANK " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Leaves the text without its byte order mark. */
static int read_text(const char *path, char text[CONFIG_FILE_MAX + 2])
{
    /* A FIFO with no writer must not hang a reload. One with a writer, <(...), is waited for. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return cli_fail(CLI_USAGE, "cannot read %s: %s", path, strerror(errno));
    fcntl(descriptor, F_SETFL, 0);
    size_t length = 0;
    ssize_t got;
    while ((got = read(descriptor, text + length, CONFIG_FILE_MAX + 1 - length)) > 0)
        length += (size_t)got;
    int cause = errno;
    close(descriptor);
    text[length] = '\0';

    if (got < 0)
        return cli_fail(CLI_USAGE, "cannot read %s: %s", path, strerror(cause));
    if (length > CONFIG_FILE_MAX)
        return cli_fail(CLI_USAGE, "%s is larger than %d bytes", path, CONFIG_FILE_MAX);
    if (strlen(text) < length)
        return cli_fail(CLI_USAGE, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    if (strncmp(text, BYTE_ORDER_MARK, 3) == 0)
        memmove(text, text + 3, length - 2);
    return CLI_OK;
}

/* What a word processor or a web page leaves in pasted text. In the path of a registry it would
 * quietly name another directory. */
static bool has_lookalike(const char *text)
{
    static const char *const lookalikes[] = {"\u00a0", "\u200b", "\ufeff", "\u2018",
                                             "\u2019", "\u201c", "\u201d"};
    for (size_t i = 0; i < sizeof lookalikes / sizeof *lookalikes; i++)
        if (strstr(text, lookalikes[i]))
            return true;
    return false;
}

/* Unquotes the value at *at in place, and moves *at past it. Returns what is wrong, or NULL. */
static const char *take_value(char **at)
{
    char *value = *at, *to = value;
    bool quoted = *value == '\'' || *value == '"';
    char quote[] = {*value, '\0'};
    char *from = value + quoted;
    while (*from && !strchr(quoted ? quote : BLANK, *from)) {
        from += *from == '\\' && from[1];
        *to++ = *from++;
    }
    if (quoted && (!*from || (from[1] && !strchr(BLANK, from[1]))))
        return "a quoted value must end with its quote, then white space";
    *at = from + (*from != '\0');
    *to = '\0';
    if (!*value || (!quoted && *value == '#'))
        return "the value is missing";
    if (!quoted && has_lookalike(value))
        return "the value has a curly quote or an invisible character; put it in plain quotes if "
               "that is meant";
    if (!quoted && strchr(",;", to[-1]))
        return "pairs are separated by white space alone; put the value in quotes if its last "
               "character is meant";
    return NULL;
}

static int parse_line(config_file *file, char *at, int line)
{
    for (at += strspn(at, BLANK); *at && *at != '#'; at += strspn(at, BLANK)) {
        char *name = at, *name_end = name + strcspn(name, "=" BLANK);
        char *equals = name_end + strspn(name_end, BLANK);
        /* The line is not shown: this may be a token file that was given by mistake. */
        if (*equals != '=' || name_end == name)
            return cli_fail(CLI_USAGE,
                            "%s:%d: expected name=value pairs or a # comment; a value with spaces "
                            "goes in quotes",
                            file->path, line);
        char *value = at = equals + 1 + strspn(equals + 1, BLANK);
        bool took_next_pair =
            equals == name_end && value > equals + 1 && value[strcspn(value, "='\"" BLANK)] == '=';
        *name_end = '\0';
        const char *fault = took_next_pair ? "the value is missing" : take_value(&at);
        if (!fault && has_lookalike(name))
            fault = "the name has a curly quote or an invisible character";
        if (fault)
            return cli_fail(CLI_USAGE, "%s:%d: %.32s: %s", file->path, line, name, fault);
        if (file->count == CONFIG_PAIRS_MAX)
            return cli_fail(CLI_USAGE, "%s has more than %d settings", file->path,
                            CONFIG_PAIRS_MAX);
        file->pairs[file->count++] = (config_pair){name, value, line};
    }
    return CLI_OK;
}

int config_file_parse(config_file *file)
{
    file->count = 0;
    char *next = file->text;
    for (int line = 1; *next; line++) {
        char *start = next, *end = start + strcspn(start, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        if (parse_line(file, start, line) != CLI_OK)
            return CLI_USAGE;
    }
    return CLI_OK;
}

int config_file_read(config_file *file, const char *path)
{
    file->path = path;
    return read_text(path, file->text) != CLI_OK ? CLI_USAGE : config_file_parse(file);
}

const config_pair *config_file_find(const config_file *file, const char *name)
{
    for (size_t i = file->count; i-- > 0;)
        if (cli_same_name(file->pairs[i].name, name))
            return &file->pairs[i];
    return NULL;
}

static int take_token(const char *path, const char *text, char *token, size_t size)
{
    text += strspn(text, BLANK "\r\n");
    size_t length = 0;
    while (text[length] > ' ' && text[length] <= '~')
        length++;
    if (!*text)
        return cli_fail(CLI_USAGE, "%s is empty; it must hold the token", path);
    if (text[length + strspn(text + length, BLANK "\r\n")])
        return cli_fail(CLI_USAGE, "%s must hold only the token: one word of printable ASCII",
                        path);
    if (strchr("'\"", *text) && text[length - 1] == *text)
        return cli_fail(CLI_USAGE, "%s has quotes around the token; leave them out", path);
    if (length >= size)
        return cli_fail(CLI_USAGE, "%s: a token has at most %zu bytes", path, size - 1);
    memcpy(token, text, length);
    token[length] = '\0';
    return CLI_OK;
}

int config_token_read(const char *path, char *token, size_t size)
{
    char text[CONFIG_FILE_MAX + 2];
    return read_text(path, text) != CLI_OK ? CLI_USAGE : take_token(path, text, token, size);
}
