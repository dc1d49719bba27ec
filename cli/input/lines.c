#include "lines.h"

#include <inttypes.h>
#include <stdarg.h>

#include "common/report.h"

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

/* Only this line can be too long: any other lies within the text of one read. */
int input_refill_line(input_lines *lines, input_text *line)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;

    const char *line_end = NULL;
    while (!line_end && lines->end <= INPUT_LINE_MAX) {
        char *fresh = lines->buffer + lines->end;
        ssize_t length = input_read_text(&lines->encoding, fresh);
        if (length < 0)
            return input_fail(lines, lines->number + 1, "%s", lines->encoding.fault);
        if (length == 0 && lines->end == 0)
            return INPUT_END;
        if (length == 0)
            fresh[length++] = '\n';
        lines->end += (size_t)length;
        line_end = memchr(fresh, '\n', (size_t)length);
    }
    lines->number++;
    if (!line_end || line_end - lines->buffer > INPUT_LINE_MAX)
        return input_fail(lines, lines->number, "too long: a line may have %d bytes",
                          INPUT_LINE_MAX);
    *line = (input_text){lines->buffer, line_end};
    lines->start = input_length(*line) + 1;
    return 0;
}
