/* Times to text and back. */
#include <stdlib.h>
#include <time.h>

#include "ids/spell.h"
#include "support/support.h"

static int64_t parse(const char *text)
{
    int64_t unix_ms;
    sleet_error error;
    if (sleet_parse_time(text, &unix_ms, &error) != 0)
        fail_msg("%s", error.message);
    return unix_ms;
}

static void assert_formats(int64_t unix_ms, const char *expected)
{
    char text[SLEET_TIME_TEXT_SIZE];
    assert_int_equal(sleet_format_time(unix_ms, text, sizeof text), strlen(expected));
    assert_string_equal(text, expected);
    assert_int_equal(parse(text), unix_ms);
}

TEST(spellings_of_one_time_agree_in_any_zone)
{
    static const char *const zones[] = {"UTC0", "EST5EDT,M3.2.0,M11.1.0", "NPT-5:45"};
    static const char *const spellings[] = {
        "1714465417892",
        "2024-04-30T08:23:37.892Z",
        "2024-04-30t08:23:37.892z",
        "2024-04-30T08:23:37.892",
        "2024-04-30 08:23:37.892999999 UTC",
        "2024-04-30T10:23:37,892+02:00",
        "2024-04-30 10:23:37.892+02",
        "2024-04-30 14:08:37.892 +0545",
        "2024-04-29T22:53:37.892-09:30",
    };
    for (size_t zone = 0; zone < COUNT(zones); zone++) {
        assert_int_equal(setenv("TZ", zones[zone], 1), 0);
        tzset();
        for (size_t i = 0; i < COUNT(spellings); i++)
            assert_int_equal(parse(spellings[i]), 1714465417892);
        assert_int_equal(parse("2024-04-30"), 1714435200000);
        assert_int_equal(parse("2024-04-30T00:01"), 1714435260000);
        assert_int_equal(parse("2024-04-30T00:00:00.5Z"), 1714435200500);
        assert_formats(1714465417892, "2024-04-30T08:23:37.892Z");
    }
}

TEST(a_leap_second_is_the_next_days_first)
{
    assert_int_equal(parse("2016-12-31T23:59:60Z"), parse("2017-01-01"));
    assert_int_equal(parse("2017-01-01T00:59:60+01:00"), parse("2017-01-01"));
}

/* The calendar repeats after 400 years. */
TEST(every_day_of_400_years_agrees_with_libc)
{
    assert_int_equal(setenv("TZ", "UTC0", 1), 0);
    tzset();
    for (time_t day = -40000; day < 107000; day++) {
        time_t seconds = day * 86400 + (day + 40000) % 86400;
        struct tm fields;
        char expected[SLEET_TIME_TEXT_SIZE];
        strftime(expected, sizeof expected, "%FT%T.007Z", gmtime_r(&seconds, &fields));
        assert_formats(seconds * 1000 + 7, expected);
    }
}

TEST(the_ends_of_time_round_trip)
{
    assert_formats(-1, "1969-12-31T23:59:59.999Z");
    assert_formats(253402300799999, "9999-12-31T23:59:59.999Z");
    assert_formats(253402300800000, "+010000-01-01T00:00:00.000Z");
    assert_formats(INT64_MAX, "+292278994-08-17T07:12:55.807Z");
    assert_formats(INT64_MIN, "-292275055-05-16T16:47:04.192Z");
    assert_int_equal(parse("-9223372036854775808"), INT64_MIN);

    char text[24];
    assert_int_equal(sleet_format_time(0, text, sizeof text), SLEET_EINVAL);
}

TEST(bad_times_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"", "expected"},
        {"-", "expected"},
        {"yesterday", "expected"},
        {"30/04/2024", "expected"},
        {"2024-4-30", "expected"},
        {"2024-04-30T", "expected"},
        {"2024-04-30T08:23:37.Z", "expected"},
        {"1714465417.892", "expected"},
        {"2024-30-04", "year, month, day"},
        {"2024-00-10", "months run"},
        {"2023-02-29", "no such day"},
        {"2100-02-29", "no such day"},
        {"2024-04-31", "no such day"},
        {"2024-04-00", "no such day"},
        {"2024-04-30T24:00:00Z", "times of day"},
        {"2024-04-30T08:60:00Z", "times of day"},
        {"2024-04-30T08:23:60Z", "times of day"},
        {"2024-04-30T08:23:37 CET", "zone"},
        {"2024-04-30T08:23:37+24:00", "zone"},
        {"2024-04-30T08:23:37+02:", "zone"},
        {"2024-04-30T08:23:37Zx", "zone"},
        {"9223372036854775808", "beyond"},
        {"+292278994-08-17T07:12:55.808Z", "beyond"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        int64_t unix_ms = 7;
        sleet_error error;
        assert_int_equal(sleet_parse_time(cases[i][0], &unix_ms, &error), SLEET_EINVAL);
        assert_contains(error.message, cases[i][1]);
        assert_int_equal(unix_ms, 7);
    }
}

TEST(durations_are_spelled_for_people)
{
    static const struct {
        int64_t ms;
        const char *text;
    } cases[] = {
        {0, "0 ms"},
        {150, "150 ms"},
        {1000, "1 s"},
        {3249, "3.2 s"},
        {9960, "10 s"},
        {-25000, "-25 s"},
        {119000, "119 s"},
        {3600000, "60 minutes"},
        {9000000, "2.5 hours"},
        {31536000000, "365 days"},
        {1636327102456, "52 years"},
        {INT64_MIN, "-292277025 years"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(sleet_spell_duration(cases[i].ms).text, cases[i].text);
}
