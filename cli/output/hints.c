#include "hints.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "common/report.h"
#include "fields.h"

bool output_hint_future(int64_t id, int64_t unix_ms)
{
    enum { YEAR_SECONDS = 365 * 24 * 60 * 60 };
    if (unix_ms / 1000 <= time(NULL) + YEAR_SECONDS)
        return false;
    cli_say("%" PRId64 " decodes to %s, far in the future; it may have another epoch or layout "
            "(--epoch, --layout)",
            id, output_time(unix_ms).text);
    return true;
}

int output_read_time(const char *text, int64_t *unix_ms)
{
    sleet_error error;
    if (sleet_parse_time(text, unix_ms, &error) != 0)
        return cli_fail_with(&error);
    size_t digits = strspn(text, "0123456789");
    if (!text[digits] && digits >= 4 && digits <= 10)
        cli_say("%s is read as Unix milliseconds, %s; for seconds add 000, and write a date as "
                "2024-04-30",
                text, output_time(*unix_ms).text);
    return CLI_OK;
}
