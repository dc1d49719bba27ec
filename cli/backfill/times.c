#include "times.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "output/fields.h"

/* As milliseconds, fewer digits end in 1973: they are seconds, 20210304 or a spreadsheet's days. */
enum { TIME_LENGTH_MAX = 64, UNIX_MS_DIGITS_MIN = 12, MINUTES_END = sizeof "2021-03-04 09:05" - 1 };

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* A date that starts with its year has one reading however it is spelled: 2021/3/4 9:05. */
static void respell(const char *from, char *to)
{
    to = mempcpy(to, from, 4);
    from += 4;
    for (int field = 0; field < 3 && *from; field++) {
        *to++ = (char)(field < 2 ? '-' : *from);
        size_t digits = count_digits(++from);
        if (digits == 1)
            *to++ = '0';
        to = mempcpy(to, from, digits);
        from += digits;
    }
    memcpy(to, from, strlen(from) + 1);
}

static int64_t nanoseconds_past_ms(const char *text)
{
    const char *point = strpbrk(text, ".,");
    size_t digits = point ? count_digits(point + 1) : 0;
    int64_t ns = 0;
    for (size_t place = 4; place <= 9; place++)
        ns = ns * 10 + (place <= digits ? point[place] - '0' : 0);
    return ns;
}

/* A table may still be growing while it is piped in. */
static bool is_future(backfill_span *span, int64_t unix_ms)
{
    struct timespec now;
    if (unix_ms > span->now_ms && clock_gettime(CLOCK_REALTIME, &now) == 0)
        span->now_ms = now.tv_sec * 1000 + now.tv_nsec / BACKFILL_NS_PER_MS;
    return unix_ms > span->now_ms;
}

static bool refuse(sleet_error *error, input_text text, const char *cause, const char *detail)
{
    snprintf(error->message, sizeof error->message, "'%s' %s%s", input_excerpt_of(text).text, cause,
             detail);
    return false;
}

bool backfill_parse_time(input_text text, backfill_span *span, backfill_time *time,
                         sleet_error *error)
{
    size_t length = input_length(text);
    if (length == 0 || length > TIME_LENGTH_MAX || memchr(text.start, '\0', length))
        return refuse(error, text, "is not a time, and every row needs one", "");
    char given[TIME_LENGTH_MAX + 1], spelled[TIME_LENGTH_MAX + 4];
    *(char *)mempcpy(given, text.start, length) = '\0';

    size_t digits = count_digits(given);
    bool is_number = digits == length;
    bool is_date = !is_number && digits > 0 && strchr("-/.", given[digits]);
    if (is_number && digits < UNIX_MS_DIGITS_MIN)
        return refuse(error, text, "is ambiguous: too small for Unix milliseconds; ",
                      "add 000 to seconds, and write a date as 2021-03-04");
    if (is_date && digits <= 2 && isdigit((unsigned char)given[digits + 1]) && !strchr(given, '+'))
        return refuse(error, text,
                      "is ambiguous: it may start with the day, the month or the year; ",
                      "export dates as 2021-03-04");
    const char *spelling = given;
    bool is_canonical = length >= MINUTES_END && given[7] == '-' && given[13] == ':';
    if (is_date && digits == 4 && given[5 + count_digits(given + 5)] == given[4] && !is_canonical) {
        respell(given, spelled);
        spelling = spelled;
    }

    int64_t unix_ms;
    if (sleet_parse_time(spelling, &unix_ms, error) != 0)
        return false;
    if (is_future(span, unix_ms))
        return refuse(error, text, "is in the future", is_number ? ", as Unix milliseconds" : "");
    if (unix_ms < span->from_ms)
        return refuse(error, text, "is before the layout's time in this registry, which starts at ",
                      output_time(span->from_ms).text);
    if (unix_ms >= span->until_ms)
        return refuse(error, text, "is past the layout's time in this registry, which ends at ",
                      output_time(span->until_ms).text);
    time->unix_ns = unix_ms * BACKFILL_NS_PER_MS + nanoseconds_past_ms(spelling);
    time->lacks_zone =
        !is_number && strlen(spelling) >= MINUTES_END && !strpbrk(spelling + MINUTES_END, "ZzU+-");
    return true;
}
