/* Times as text. The calendar is worked out here, because libc's functions for it heed TZ: under a
 * "right/" zone even gmtime counts leap seconds. */
#include <sleet.h>

#include <inttypes.h>
#include <stdio.h>

#include "base/common.h"
#include "base/error.h"

enum {
    MINUTE_MS = 60 * 1000,
    DAY_MINUTES = 24 * 60,
    DAY_MS = DAY_MINUTES * MINUTE_MS,
    DAYS_IN_400_YEARS = 146097,
    DAYS_TO_1970 = 719528, /* from the start of year 0 */
    YEAR_DIGITS_MAX = 9,
};

/* ---- The proleptic Gregorian calendar, in days since 1970 ------------------------------------ */

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static int64_t year_start(int64_t year)
{
    int64_t leap_days =
        divide_down(year + 3, 4) - divide_down(year + 99, 100) + divide_down(year + 399, 400);
    return year * 365 + leap_days - DAYS_TO_1970;
}

static int64_t year_of(int64_t day)
{
    /* Years of average length miss by one at most. */
    int64_t year = divide_down((day + DAYS_TO_1970) * 400, DAYS_IN_400_YEARS);
    if (day < year_start(year))
        return year - 1;
    return day < year_start(year + 1) ? year : year + 1;
}

static int64_t month_length(int64_t year, int64_t month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

/* ---- Writing --------------------------------------------------------------------------------- */

static char *write_number(char *text, int64_t value, int digits, char after)
{
    for (int i = digits; i-- > 0; value /= 10)
        text[i] = (char)('0' + value % 10);
    text[digits] = after;
    return text + digits + 1;
}

int sleet_format_time(int64_t unix_ms, char *text, size_t size)
{
    int64_t ms = (unix_ms % DAY_MS + DAY_MS) % DAY_MS;
    int64_t day = divide_down(unix_ms, DAY_MS);
    int64_t year = year_of(day);
    int64_t month = 1;
    for (day -= year_start(year); day >= month_length(year, month); month++)
        day -= month_length(year, month);

    /* RFC 3339 ends with the year 9999. Beyond it, ISO 8601 adds a sign and digits. */
    char whole[SLEET_TIME_TEXT_SIZE];
    char *end = year >= 0 && year <= 9999
                    ? write_number(whole, year, 4, '-')
                    : whole + snprintf(whole, sizeof whole, "%+07" PRId64 "-", year);
    end = write_number(end, month, 2, '-');
    end = write_number(end, day + 1, 2, 'T');
    end = write_number(end, ms / MINUTE_MS / 60, 2, ':');
    end = write_number(end, ms / MINUTE_MS % 60, 2, ':');
    end = write_number(end, ms / 1000 % 60, 2, '.');
    end = write_number(end, ms % 1000, 3, 'Z');
    *end = '\0';

    size_t length = (size_t)(end - whole);
    if (!text || length >= size)
        return SLEET_EINVAL;
    memcpy(text, whole, length + 1);
    return (int)length;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static const char expected[] = "expected 2024-04-30T08:23:37Z, 2024-04-30 or Unix milliseconds";
static const char too_far[] = "it lies beyond what 63 bits of milliseconds can count";

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static bool take_one_of(const char **text, const char *letters)
{
    if (!**text || !strchr(letters, **text))
        return false;
    ++*text;
    return true;
}

static bool take_number(const char **text, size_t digits, int64_t *value)
{
    if (count_digits(*text) < digits)
        return false;
    for (*value = 0; digits > 0; digits--)
        *value = *value * 10 + *(*text)++ - '0';
    return true;
}

/* These return what is wrong with the text, or NULL. */

static const char *read_date(const char **text, int64_t *days)
{
    int64_t year, month, day;
    int64_t sign = **text == '-' ? -1 : 1;
    size_t digits = take_one_of(text, "+-") ? count_digits(*text) : 4;
    if (digits < 4 || digits > YEAR_DIGITS_MAX || !take_number(text, digits, &year) ||
        !take_one_of(text, "-") || !take_number(text, 2, &month) || !take_one_of(text, "-") ||
        !take_number(text, 2, &day))
        return expected;
    year *= sign;
    if (month < 1 || month > 12)
        return "months run from 01 to 12, and the order is year, month, day";
    if (day < 1 || day > month_length(year, month))
        return "that month has no such day";
    *days = year_start(year) + day - 1;
    while (--month > 0)
        *days += month_length(year, month);
    return NULL;
}

/* Digits past the millisecond are dropped. */
static const char *read_fraction(const char **text, int64_t *ms)
{
    if (!take_one_of(text, ".,"))
        return NULL;
    if (count_digits(*text) == 0)
        return expected;
    for (int64_t worth = 100; **text >= '0' && **text <= '9'; worth /= 10)
        *ms += worth * (*(*text)++ - '0');
    return NULL;
}

/* Also as databases and date(1) write it: " UTC", "+02", " +0200". */
static const char *read_zone(const char *text, int64_t *offset_minutes)
{
    static const char unknown[] = "the zone must be Z, UTC or an offset such as +02:00";
    if (!*text)
        return NULL;
    take_one_of(&text, " ");
    if (strcmp(text, "Z") == 0 || strcmp(text, "z") == 0 || strcmp(text, "UTC") == 0)
        return NULL;
    int64_t hours, minutes = 0;
    int64_t sign = *text == '-' ? -1 : 1;
    if (!take_one_of(&text, "+-") || !take_number(&text, 2, &hours))
        return unknown;
    if ((take_one_of(&text, ":") || *text) && !take_number(&text, 2, &minutes))
        return unknown;
    if (*text || hours > 23 || minutes > 59)
        return unknown;
    *offset_minutes = sign * (hours * 60 + minutes);
    return NULL;
}

/* `ms` counts from the date's midnight in UTC, so an offset can take it outside that day. */
static const char *read_time_of_day(const char *text, int64_t *ms)
{
    int64_t hour, minute, second = 0, fraction_ms = 0, offset_minutes = 0;
    if (!take_one_of(&text, "Tt ") || !take_number(&text, 2, &hour) || !take_one_of(&text, ":") ||
        !take_number(&text, 2, &minute))
        return expected;
    const char *fault = NULL;
    if (take_one_of(&text, ":"))
        fault = take_number(&text, 2, &second) ? read_fraction(&text, &fraction_ms) : expected;
    fault = fault ? fault : read_zone(text, &offset_minutes);
    if (fault)
        return fault;

    /* Unix time has no leap second: 23:59:60 in UTC is the next day's first second. */
    int64_t minutes = hour * 60 + minute - offset_minutes;
    if (hour > 23 || minute > 59 || second > ((minutes + 1) % DAY_MINUTES == 0 ? 60 : 59))
        return "times of day run from 00:00:00 to 23:59:59";
    *ms = minutes * MINUTE_MS + second * 1000 + fraction_ms;
    return NULL;
}

static const char *read_date_and_time(const char *text, int64_t *unix_ms)
{
    int64_t days = 0, ms = 0;
    const char *fault = read_date(&text, &days);
    if (!fault && *text)
        fault = read_time_of_day(text, &ms);
    if (fault)
        return fault;
    __int128 total = (__int128)days * DAY_MS + ms;
    *unix_ms = (int64_t)total;
    return total == *unix_ms ? NULL : too_far;
}

static const char *read_unix_ms(const char *text, int64_t *unix_ms)
{
    int sign = take_one_of(&text, "-") ? -1 : 1;
    for (*unix_ms = 0; *text; text++)
        if (__builtin_mul_overflow(*unix_ms, 10, unix_ms) ||
            __builtin_add_overflow(*unix_ms, sign * (*text - '0'), unix_ms))
            return too_far;
    return NULL;
}

int sleet_parse_time(const char *text, int64_t *unix_ms, sleet_error *error)
{
    if (!text || !unix_ms)
        return sleet_fail(error, SLEET_EINVAL, "no time was given");
    const char *digits = text + (*text == '-');
    bool is_number = *digits && !digits[count_digits(digits)];
    int64_t value = 0;
    const char *fault = is_number ? read_unix_ms(text, &value) : read_date_and_time(text, &value);
    if (fault)
        return sleet_fail(error, SLEET_EINVAL, "'%.64s' is not a time: %s", text, fault);
    *unix_ms = value;
    return 0;
}
