#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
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
