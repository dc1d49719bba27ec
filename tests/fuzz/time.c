/* sleet_parse_time and sleet_format_time: every time makes the round trip, and libc agrees. */
#include <time.h>

#include "fuzz.h"

static void require_round_trip(int64_t unix_ms)
{
    char text[SLEET_TIME_TEXT_SIZE];
    int64_t again;
    require(sleet_format_time(unix_ms, text, sizeof text) >= 24);
    require(sleet_parse_time(text, &again, NULL) == 0 && again == unix_ms);
}

static void require_libc_agrees(const char *text, int64_t unix_ms)
{
    struct tm fields = {0};
    const char *end = strptime(text, "%Y-%m-%dT%H:%M:%S%z", &fields);
    if (!end || *end)
        return;
    long offset = fields.tm_gmtoff;
    require((timegm(&fields) - offset) * 1000 == unix_ms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int64_t unix_ms;
    if (size >= sizeof unix_ms) {
        memcpy(&unix_ms, data, sizeof unix_ms);
        require_round_trip(unix_ms);
    }
    char *text = fuzz_string(data, size);
    sleet_error error = {0};
    if (sleet_parse_time(text, &unix_ms, &error) == 0) {
        require_round_trip(unix_ms);
        require_libc_agrees(text, unix_ms);
    } else {
        require_refusal(&error, SLEET_EINVAL);
    }
    free(text);
    return 0;
}
