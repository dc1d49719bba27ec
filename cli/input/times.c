#include "value.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

#include "common/report.h"
#include "common/stopwatch.h"
#include "output/output.h"

enum { TEXT_SIZE = 128, MS_NS = 1000000, SECOND_NS = 1000000000, DAY_SECONDS = 86400 };

/* ---- The flags ------------------------------------------------------------------------------- */

/* The C library takes a zone that it cannot find for UTC, and says nothing. */
static bool is_zone(const char *name)
{
    const char *directory = getenv("TZDIR");
    char path[PATH_MAX], magic[5] = "";
    snprintf(path, sizeof path, "%s/%s",
             directory && *directory ? directory : "/usr/share/zoneinfo", name);
    FILE *file =
        isalpha((unsigned char)*name) && !strstr(name, "right/") ? fopen(path, "re") : NULL;
    bool is_found = file && fgets(magic, sizeof magic, file) && strcmp(magic, "TZif") == 0;
    if (file)
        fclose(file);
    return is_found || strcmp(name, "UTC") == 0;
}

/* How many of the format's conversions are among these. */
static int count_conversions(const char *format, const char *letters)
{
    int count = 0;
    for (const char *at = format; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "_-^#EO0123456789");
        count += *at && strchr(letters, *at);
    }
    return count;
}

static bool converts(const char *format, const char *letters)
{
    return count_conversions(format, letters) > 0;
}

/* With each of these, strptime would succeed and give a wrong time. */
static const char *fault_of(const char *format)
{
    /* The conversions that set the year, month, day, hour, minute and second. */
    static const char *const fields[] = {"YyFDcx",    "mbBhFDcx", "deFDcx",
                                         "HIklRTrcX", "MRTrcX",   "STrcX"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (count_conversions(format, fields[i]) > 1)
            return "it reads one field twice; note that %m is the month and %M the minute";
    if (converts(format, "sZ"))
        return "%s and %Z are not read; use --unit for Unix time, and %z or --zone for the zone";
    if (converts(format, "Il") != converts(format, "p"))
        return "a 12-hour clock needs both %I and %p";
    bool has_day = converts(format, "j") || (converts(format, "de") && converts(format, "mbBh"));
    if (!converts(format, "FDcx") && !(has_day && converts(format, "Yy")))
        return "it needs a year, a month and a day, as in '%d/%m/%Y %H:%M:%S.%f'";
    return strlen(format) < TEXT_SIZE ? NULL : "it is too long";
}

int input_times_from(const cli_arguments *arguments, input_times *times)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *unit = cli_value(arguments, "unit"), *zone = cli_value(arguments, "zone");
    const char *format = times->format = cli_value(arguments, "time-format");
    for (int64_t i = 0, ns = 1; unit && i < 4; i++, ns *= 1000)
        times->unit_ns = strcmp(unit, units[i]) == 0 ? ns : times->unit_ns;
    if (unit && (!times->unit_ns || format))
        return cli_fail(CLI_USAGE,
                        "--unit takes s, ms, us or ns, and does not go with --time-format");
    if (format && fault_of(format))
        return cli_fail(CLI_USAGE, "--time-format %.64s: %s", format, fault_of(format));
    if (zone && (!is_zone(zone) || setenv("TZ", zone, 1) != 0))
        return cli_fail(CLI_USAGE,
                        "--zone %.64s: expected a name such as Asia/Shanghai, from the "
                        "time zone database (the package tzdata)",
                        zone);
    tzset();
    times->is_local = zone;
    return CLI_OK;
}

/* ---- From text to a time. These return what is wrong with the text, or NULL. ----------------- */

typedef struct {
    __int128 ns;
    enum { ABSOLUTE, LOCAL_DATE, LOCAL_TIME } kind;
} moment;

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* What the digits after a point are worth, in a number that counts `unit_ns`. */
static int64_t fraction_ns(const char *digits, int64_t unit_ns)
{
    int64_t ns = 0;
    for (; unit_ns > 1 && isdigit((unsigned char)*digits); digits++)
        ns += (unit_ns /= 10) * (*digits - '0');
    return ns;
}

static const char *read_number(const char *text, input_times *times, moment *time)
{
    static const char *const dates[] = {"%Y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M"};
    size_t digits = count_digits(text);
    /* As milliseconds, fewer than 12 digits end in 1973. They are seconds, 20210304, or a
     * spreadsheet's days. */
    if (!times->unit_ns && (digits < 12 || text[digits]))
        return "is ambiguous: it may be Unix seconds, a date or a spreadsheet's days";
    times->remark = INPUT_UNIX_MS;
    for (size_t i = 0; !times->unit_ns && digits == 12 && i < sizeof dates / sizeof *dates; i++)
        if (strptime(text, dates[i], &(struct tm){0}) == text + digits)
            times->remark = INPUT_MS_OR_DATE;
    int64_t unit_ns = times->unit_ns ? times->unit_ns : MS_NS;
    time->ns = (__int128)strtoll(text, NULL, 10) * unit_ns +
               (text[digits] ? fraction_ns(text + digits + 1, unit_ns) : 0);
    return NULL;
}

static const char *read_rfc3339(const char *text, moment *time)
{
    int64_t unix_ms;
    static sleet_error error;
    if (sleet_parse_time(text, &unix_ms, &error) != 0)
        return strstr(error.message, "is not a time");
    const char *clock = strchr(text, ':'), *point = strpbrk(text, ".,");
    time->ns = (__int128)unix_ms * MS_NS + (point ? fraction_ns(point + 1, SECOND_NS) % MS_NS : 0);
    time->kind = !clock ? LOCAL_DATE : strpbrk(clock, "ZzU+-") ? ABSOLUTE : LOCAL_TIME;
    return NULL;
}

/* A date that starts with its year has one reading however it is spelled: 2021/3/4 9:05. */
static const char *read_date(char *text, moment *time)
{
    /* Go follows the offset with the zone's name, and at times with its monotonic clock. */
    int offset_end = 0, end = 0;
    if (strchr(text, ' ') != strrchr(text, ' '))
        sscanf(text, "%*s %*s %*1[+-]%*4[0-9]%n%*1[ ]%*[A-Za-z0-9+-]%n m=%*[0-9.+-]%n", &offset_end,
               &end, &end);
    if (end && !text[end])
        text[offset_end] = '\0';

    size_t digits = count_digits(text);
    bool is_date = digits > 0 && text[digits] && strchr("-/.", text[digits]);
    if (is_date && digits <= 2 && isdigit((unsigned char)text[digits + 1]) &&
        !strcasestr(text, "e+"))
        return "is ambiguous: it may start with the day, the month or the year";
    bool is_standard = strnlen(text, 14) == 14 && text[7] == '-' && text[13] == ':';
    if (is_standard || !is_date || digits != 4 || text[5 + count_digits(text + 5)] != text[4])
        return read_rfc3339(text, time);
    char spelled[TEXT_SIZE + 4], *to = mempcpy(spelled, text, 4);
    text += 4;
    for (int field = 0; field < 3 && *text; field++, text += digits) {
        *to++ = (char)(field < 2 ? '-' : *text);
        if ((digits = count_digits(++text)) == 1)
            *to++ = '0';
        to = mempcpy(to, text, digits);
    }
    memcpy(to, text, strlen(text) + 1);
    return read_rfc3339(spelled, time);
}

/* Where no separator parts the fields, strptime takes each as wide as it can. A spreadsheet saves
 * 01062022 as 1062022, and %d%m%Y would then give the 10th of June. */
static bool lacks_zeros(const char *text, const char *format)
{
    for (const char *at = format, *end; (at = strchr(at, '%')) && at[1]; at = end) {
        size_t width = 0;
        for (end = at; end[0] == '%' && end[1] && strchr("YyjmdHIMS", end[1]); end += 2)
            width += end[1] == 'Y' ? 4 : end[1] == 'j' ? 3 : 2;
        if (end <= at + 2) { /* no two numbers touch here */
            end = at + 2;
            continue;
        }
        char before[TEXT_SIZE];
        *(char *)mempcpy(before, format, (size_t)(at - format)) = '\0';
        const char *digits = strptime(text, before, &(struct tm){0});
        if (!digits || count_digits(digits) < width)
            return true;
    }
    return false;
}

static const char *read_formatted(char *text, const char *given, moment *time)
{
    /* strptime lacks %f, and a second call would not know of the first one's %I. So the fraction
     * is cut out of both the text and the format. */
    char format[TEXT_SIZE];
    input_copy_plain(format, input_text_of(given));
    char *code = strstr(format, "%f"), *at;
    struct tm fields = {0};
    int64_t ns = 0;
    if (code) {
        *code = '\0';
        if (!(at = strptime(text, format, &fields)) || count_digits(at) == 0)
            return "does not match --time-format";
        ns = fraction_ns(at, SECOND_NS);
        memmove(at, at + count_digits(at), strlen(at + count_digits(at)) + 1);
        memmove(code, code + 2, strlen(code + 2) + 1);
    }
    if (!(at = strptime(text, format, &fields)) || *at || fields.tm_year + 1900 < 1000)
        return "does not match --time-format";
    if (lacks_zeros(text, format))
        return "is ambiguous: a leading zero is missing, and no separator shows where";
    /* strptime takes the 30th of February, and sleet_parse_time does not. */
    strftime(format, sizeof format, "%FT%T", &fields);
    const char *fault = read_rfc3339(format, time);
    time->ns += ns - fields.tm_gmtoff * SECOND_NS;
    time->kind = converts(given, "z")           ? ABSOLUTE
                 : converts(given, "HIklRTrcX") ? LOCAL_TIME
                                                : LOCAL_DATE;
    return fault;
}

static int64_t zone_offset_at(time_t unix_s)
{
    struct tm fields = {0};
    localtime_r(&unix_s, &fields);
    return fields.tm_gmtoff;
}

/* The clocks' offset is that of the day before or of the day after. mktime would pick one. */
static const char *leave_zone(moment *time)
{
    time_t local_s = (time_t)(time->ns / SECOND_NS);
    int64_t early = zone_offset_at(local_s - DAY_SECONDS),
            late = zone_offset_at(local_s + DAY_SECONDS);
    bool is_early = zone_offset_at(local_s - early) == early;
    bool is_late = early != late && zone_offset_at(local_s - late) == late;
    if (is_early == is_late)
        return is_early ? "came twice in that zone, as the clocks went back; add its offset"
                        : "never came in that zone, as the clocks went forward";
    time->ns -= (is_early ? early : late) * SECOND_NS;
    return NULL;
}

static const char *read_moment(input_text given, input_times *times, moment *time)
{
    size_t length = input_length(given);
    if (length == 0 || length >= TEXT_SIZE || memchr(given.start, '\0', length))
        return "is not a time, and every row needs one";
    char text[TEXT_SIZE];
    input_copy_plain(text, given); /* .NET and Java write U+202F before AM and PM */
    const char *rest = text + count_digits(text);
    bool is_number =
        rest > text && (!*rest || (strchr(".,", *rest) && !rest[1 + count_digits(rest + 1)]));
    times->remark = INPUT_SURE;
    const char *fault = times->format ? read_formatted(text, times->format, time)
                        : is_number   ? read_number(text, times, time)
                                      : read_date(text, time);
    if (time->kind == LOCAL_TIME && !times->is_local)
        times->remark = INPUT_NO_ZONE;
    return fault || time->kind == ABSOLUTE || !times->is_local ? fault : leave_zone(time);
}

int64_t input_parse_time(input_text text, input_times *times, sleet_error *error)
{
    moment time = {0};
    const char *fault = read_moment(text, times, &time);
    __int128 unix_ms = time.ns < 0 ? -1 : time.ns / MS_NS;
    /* A table may still be growing while it is piped in. */
    if (unix_ms > times->now_ms)
        times->now_ms = stopwatch_wall_ns() / MS_NS;
    if (!fault && unix_ms > times->now_ms)
        fault = times->remark == INPUT_UNIX_MS && !times->unit_ns
                    ? "is in the future, as Unix milliseconds"
                    : "is in the future";
    if (fault)
        return input_refuse(error, "'%s' %s" INPUT_TIME_ADVICE, input_excerpt_of(text).text, fault);
    bool is_early = unix_ms < times->from_ms;
    if (is_early || unix_ms >= times->until_ms)
        return input_refuse(
            error,
            "'%s' is %s the layout's time in this registry, which %s at %s" INPUT_TIME_ADVICE,
            input_excerpt_of(text).text, is_early ? "before" : "past", is_early ? "starts" : "ends",
            output_time(is_early ? times->from_ms : times->until_ms).text);
    return (int64_t)time.ns;
}
