/* Presets, and lists of fields. */
#include <stdio.h>

#include "ids/layout.h"
#include "support/support.h"

static void init(sleet_layout *layout, const char *text)
{
    sleet_error error;
    if (sleet_layout_init(layout, text, SLEET_LAYOUT_DEFAULT, SLEET_LAYOUT_DEFAULT, &error) != 0)
        fail_msg("%s", error.message);
}

TEST(presets_are_as_published)
{
    static const char *const cases[][3] = {
        {"twitter", "t41d5m5s12-1288834974657-1", "2080-07-10"},
        {"discord", "t42d5m5s12-1420070400000-1", "2084-09-06"},
        {"sonyflake", "t39s8m16-1409529600000-10", "2188-11-16"},
        {"instagram", "t41m13s10-1314220021721-1", "2046-06-27"},
        {"mastodon", "t48s16-0-1", "6429-10-17"},
        {"baidu", "t28m22s13-1463673600000-1000", "2024-11-20"},
        {"tsid", "t42m10s12-1577836800000-1", "2089-09-06"},
        {"js53", "t41m5s7-1735689600000-1", "2094-09-07"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_layout layout;
        char end[SLEET_TIME_TEXT_SIZE];
        init(&layout, cases[i][0]);
        assert_string_equal(layout.info.name, cases[i][0]);
        assert_string_equal(layout.key, cases[i][1]);
        sleet_format_time(layout.info.end_ms, end, sizeof end);
        assert_contains(end, cases[i][2]);
    }
}

TEST(fields_of_any_name_get_roles)
{
    static const char *const cases[][2] = {
        {"time:41,machine:2,sequence:20", "t41m2s20-"},
        {"time:41,rack:4,host:6,sequence:12", "t41d4m6s12-"},
        {"time:41,machine:4,region:6,sequence:12", "t41m4d6s12-"},
        {"time:41,host:4,datacenter:6,sequence:12", "t41m4d6s12-"},
        {"time:41,datacenter:10,sequence:12", "t41d10s12-"},
        {"time:30,rack:1,sequence:3,host:2", "t30d1s3m2-"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_layout layout;
        init(&layout, cases[i][0]);
        assert_string_equal(layout.info.name, "custom");
        assert_string_equal(layout.info.fields, cases[i][0]);
        assert_contains(layout.key, cases[i][1]);

        char options[256];
        sleet_layout_key_to_options(layout.key, options, sizeof options);
        sleet_layout *again = sleet_layout_open(options, NULL);
        assert_non_null(again);
        assert_string_equal(again->key, layout.key);
        sleet_layout_close(again);
    }
}

TEST(bad_layouts_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"twiter", "twitter, discord"},
        {"''", "twitter, discord"},
        {"time:41", "one must be sequence"},
        {"sequence:12,time:41", "first field must be time"},
        {"time:41,sequence:12,", "name:bits"},
        {"time:41,Machine:5,sequence:12", "name:bits"},
        {"time:41,sixteen_letters_:5,sequence:12", "name:bits"},
        {"time:41,sequence:0", "1 to 62 bits"},
        {"time:41,sequence:-1", "1 to 62 bits"},
        {"time:41,sequence:4294967308", "1 to 62 bits"},
        {"time:41;sequence:12", "commas"},
        {"time:41,machine:12,sequence:12", "64 bits in all"},
        {"time:1,machine:31,sequence:32", "64 bits in all"},
        {"time:20,sequence:33", "more than 32 bits"},
        {"time:41,host:5,host:5,sequence:12", "named twice"},
        {"time:41,id:5,sequence:12", "cannot name a field"},
        {"time:41,a:1,b:1,c:1,sequence:12", "at most four"},
        {"time:62,sequence:1 tick=1s", "fewer time bits"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char options[128];
        sleet_error error;
        snprintf(options, sizeof options, "layout=%s", cases[i][0]);
        assert_null(sleet_layout_open(options, &error));
        assert_int_equal(error.code, SLEET_EINVAL);
        assert_contains(error.message, cases[i][1]);
    }
}
