#include "lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/report.h"

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

input_lines *input_open_lines(const char *path)
{
    input_lines *lines = calloc(1, sizeof *lines);
    if (!lines)
        return cli_fail(NULL, "out of memory");
    lines->name = input_name(path);
    lines->encoding.descriptor =
        strcmp(path, "-") == 0 ? fcntl(0, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->encoding.descriptor >= 0)
        return lines;
    cli_say("cannot open %s: %s", lines->name, strerror(errno));
    free(lines);
    return NULL;
}

void input_close_lines(input_lines *lines)
{
    inflateEnd(&lines->encoding.gzip);
    if (lines->encoding.is_utf16)
        iconv_close(lines->encoding.utf16);
    close(lines->encoding.descriptor);
    free(lines);
}

void input_say(const input_lines *lines, uint64_t number, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Where both streams go to one place, the message should follow the lines before it. */
    fflush(stdout);
    cli_say("%s: line %" PRIu64 ": %s", lines->name, number, message);
}

int input_read_line(input_lines *lines, size_t kept, input_text *line)
{
    char *first = lines->buffer + lines->start - kept, *at = first + kept;
    for (bool started = false;; at++) {
        if (at == lines->buffer + lines->end) {
            lines->end = (size_t)(at - first);
            first = memmove(lines->buffer, first, lines->end);
            at = first + lines->end;
            ssize_t length = input_read_text(&lines->encoding, at);
            if (length < 0)
                return input_fail(lines, lines->number + !lines->cut, "%s", lines->encoding.fault);
            if (length == 0 && !started)
                return lines->start = lines->end, INPUT_END;
            if (length == 0)
                at[length++] = '\n';
            lines->end += (size_t)length;
            lines->any_return |= memchr(at, '\r', (size_t)length) != NULL;
        }
        if (!started && lines->after_return && *at == '\n')
            first += !kept, lines->after_return = false;
        else if (*at == '\n' || *at == '\r' || at - first >= INPUT_LINE_MAX)
            break;
        else
            started = true;
    }
    *line = (input_text){first, at};
    lines->number += !lines->cut;
    lines->after_return = *at == '\r';
    lines->cut = *at != '\n' && *at != '\r';
    lines->start = (size_t)(at - lines->buffer) + !lines->cut;
    return 0;
}
