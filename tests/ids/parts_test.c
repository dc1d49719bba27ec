/* Decoding, composing and ranges: published IDs, then properties over random layouts. */
#include <inttypes.h>
#include <stdio.h>

#include "support/support.h"

static sleet_layout *open_layout(const char *options)
{
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(options, &error);
    if (!layout)
        fail_msg("%s: %s", options, error.message);
    return layout;
}

static int64_t time_of(const sleet_layout *layout, int64_t id)
{
    sleet_parts parts;
    assert_int_equal(sleet_decode(layout, id, &parts), 0);
    return parts.unix_ms;
}

TEST(published_ids_decode_and_compose)
{
    static const struct {
        const char *options;
        int64_t id;
        const char *time;
        int64_t datacenter, machine, sequence;
    } cases[] = {
        {"", 890399407000784896, "2017-07-27T02:32:16.107Z", 0, 1, 0},
        {"", 1785223470585921538, "2024-04-30T08:23:37.892Z", 27, 12, 2},
        {"", INT64_MAX, "2080-07-10T17:30:30.208Z", 31, 31, 4095},
        {"epoch=0", 7102577116159582209, "2023-08-30T09:05:43.994Z", 1, 10, 1},
        {"layout=discord", 175928847299117063, "2016-04-30T11:18:25.796Z", 1, 0, 7},
        {"layout=sonyflake", 282536111597682687, "2020-01-02T03:04:05.670Z", 0, 65535, 255},
        {"layout=sonyflake epoch=1735689600000", 1 << 24, "2025-01-01T00:00:00.010Z", 0, 0, 0},
        {"layout=instagram", 2384288897814875714, "2020-08-26T13:43:27.313Z", 0, 2675, 578},
        {"layout=mastodon", 103270115826048975, "2019-12-08T03:48:33.849Z", 0, 0, 40911},
        {"layout=tsid", 38390726480144748, "2020-04-15T22:31:02.458Z", 0, 74, 2412},
        {"layout=baidu", INT64_MAX, "2024-11-20T13:24:15.000Z", 0, 4194303, 8191},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_layout *layout = open_layout(cases[i].options);
        sleet_parts parts;
        char time[SLEET_TIME_TEXT_SIZE];
        assert_int_equal(sleet_decode(layout, cases[i].id, &parts), 0);
        sleet_format_time(parts.unix_ms, time, sizeof time);
        assert_string_equal(time, cases[i].time);
        assert_int_equal(parts.datacenter, cases[i].datacenter);
        assert_int_equal(parts.machine, cases[i].machine);
        assert_int_equal(parts.sequence, cases[i].sequence);
        assert_int_equal(sleet_compose(layout, &parts, NULL), cases[i].id);
        sleet_layout_close(layout);
    }
}

TEST(parts_that_do_not_fit_are_refused)
{
    static const struct {
        const char *options;
        sleet_parts parts;
        const char *cause;
    } cases[] = {
        {"", {1700000000000, 32, 0, 0}, "datacenter=32: expected 0 to 31"},
        {"", {1700000000000, 0, -1, 0}, "machine=-1: expected 0 to 31"},
        {"", {1700000000000, 1, 1, 4096}, "sequence=4096: expected 0 to 4095"},
        {"layout=tsid", {1700000000000, 1, 0, 0}, "no such field"},
        {"", {1288834974656, 0, 0, 0}, "before the layout's epoch, 2010-11-04T01:42:54.657Z"},
        {"", {INT64_MIN, 0, 0, 0}, "before the layout's epoch"},
        {"layout=baidu", {1735689600000, 0, 0, 0}, "ends at 2024-11-20T13:24:16.000Z"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_layout *layout = open_layout(cases[i].options);
        sleet_error error;
        assert_int_equal(sleet_compose(layout, &cases[i].parts, &error), SLEET_EINVAL);
        assert_contains(error.message, cases[i].cause);
        sleet_layout_close(layout);
    }
}

TEST(ranges_are_cut_to_the_layout_or_refused)
{
    sleet_layout *layout = open_layout("layout=baidu");
    const sleet_layout_info *info = sleet_layout_describe(layout);
    int64_t lowest, highest;
    assert_int_equal(sleet_range(layout, INT64_MIN, INT64_MAX, &lowest, &highest, NULL), 0);
    assert_int_equal(lowest, 0);
    assert_int_equal(highest, INT64_MAX);

    const struct {
        int64_t from_ms, to_ms;
        const char *cause;
    } cases[] = {
        {info->epoch_ms, info->epoch_ms, "is not before"},
        {info->end_ms, info->epoch_ms, "is not before"},
        {0, info->epoch_ms, "outside the layout"},
        {info->end_ms, INT64_MAX, "outside the layout"},
        {info->epoch_ms + 1, info->epoch_ms + 1000, "starts at 2016-05-19T16:00:00.000Z"},
        {info->end_ms - 1, INT64_MAX, "no tick of 1000 ms"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet_error error;
        assert_int_equal(
            sleet_range(layout, cases[i].from_ms, cases[i].to_ms, &lowest, &highest, &error),
            SLEET_EINVAL);
        assert_contains(error.message, cases[i].cause);
    }
    sleet_layout_close(layout);
}

/* ---- Random layouts -------------------------------------------------------------------------- */

/* What the test knows of a layout without asking the library. */
typedef struct {
    char options[160];
    int64_t epoch_ms, tick_ms, ticks;
    size_t count;
    struct {
        sleet_role role;
        int64_t values;
    } fields[3]; /* below time, from high to low */
} model;

static int64_t below(uint64_t *seed, int64_t limit)
{
    uint64_t pick = test_random(seed) % 8;
    if (pick == 0 || limit <= 1)
        return 0;
    return pick == 1 ? limit - 1 : (int64_t)(test_random(seed) % (uint64_t)limit);
}

static model random_model(uint64_t *seed)
{
    static const char *const names[] = {"time", "datacenter", "machine", "sequence"};
    model made = {.epoch_ms = 100000000000 + below(seed, 1600000000000)};
    made.tick_ms = 1 + below(seed, 1000);
    sleet_role roles[] = {SLEET_FIELD_DATACENTER, SLEET_FIELD_MACHINE, SLEET_FIELD_SEQUENCE};
    char fields[64] = "";
    int64_t used = 0;
    for (int64_t left = 3; left > 0; left--) {
        int64_t pick = below(seed, left), bits = 1 + below(seed, 20);
        sleet_role role = roles[pick];
        roles[pick] = roles[left - 1];
        if (role != SLEET_FIELD_SEQUENCE && below(seed, 4) == 0)
            continue;
        made.fields[made.count].role = role;
        made.fields[made.count++].values = INT64_C(1) << bits;
        sprintf(fields + strlen(fields), ",%s:%d", names[role], (int)bits);
        used += bits;
    }
    int64_t time_bits = 1 + below(seed, used < 14 ? 50 : 64 - used);
    made.ticks = INT64_C(1) << (time_bits + used == 64 ? time_bits - 1 : time_bits);
    snprintf(made.options, sizeof made.options, "layout=time:%d%s epoch=%" PRId64 " tick=%dms",
             (int)time_bits, fields, made.epoch_ms, (int)made.tick_ms);
    return made;
}

static int64_t *member(sleet_parts *parts, sleet_role role)
{
    if (role == SLEET_FIELD_SEQUENCE)
        return &parts->sequence;
    return role == SLEET_FIELD_MACHINE ? &parts->machine : &parts->datacenter;
}

static void check_round_trip(const model *known, const sleet_layout *layout, uint64_t *seed)
{
    int64_t id = below(seed, known->ticks);
    sleet_parts parts = {.unix_ms = known->epoch_ms + id * known->tick_ms}, decoded;
    for (size_t i = 0; i < known->count; i++) {
        int64_t value = below(seed, known->fields[i].values);
        *member(&parts, known->fields[i].role) = value;
        id = id * known->fields[i].values + value;
    }
    assert_int_equal(sleet_decode(layout, id, &decoded), 0);
    assert_memory_equal(&decoded, &parts, sizeof parts);
    parts.unix_ms += below(seed, known->tick_ms);
    assert_int_equal(sleet_compose(layout, &parts, NULL), id);

    size_t field = (size_t)below(seed, (int64_t)known->count);
    *member(&parts, known->fields[field].role) = known->fields[field].values;
    assert_int_equal(sleet_compose(layout, &parts, NULL), SLEET_EINVAL);
}

/* The bounds lie in the range, and their outer neighbours do not. */
static void check_range(const model *known, const sleet_layout *layout, int64_t last_id,
                        uint64_t *seed)
{
    int64_t from_ms = known->epoch_ms + below(seed, (known->ticks - 1) * known->tick_ms + 1);
    int64_t to_ms = from_ms + known->tick_ms + below(seed, 5 * known->tick_ms);
    int64_t lowest, highest;
    assert_int_equal(sleet_range(layout, from_ms, to_ms, &lowest, &highest, NULL), 0);
    assert_in_range(time_of(layout, lowest), from_ms, to_ms - 1);
    assert_in_range(time_of(layout, highest), from_ms, to_ms - 1);
    assert_true(lowest == 0 || time_of(layout, lowest - 1) < from_ms);
    assert_true(highest == last_id || time_of(layout, highest + 1) >= to_ms);
}

TEST(random_layouts_agree_with_arithmetic)
{
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        model known = random_model(&seed);
        sleet_layout *layout = open_layout(known.options);
        int64_t end_ms = known.epoch_ms + known.ticks * known.tick_ms, last_id = known.ticks - 1;
        for (size_t i = 0; i < known.count; i++)
            last_id = last_id * known.fields[i].values + (known.fields[i].values - 1);

        sleet_parts parts = {.unix_ms = end_ms};
        assert_int_equal(sleet_compose(layout, &parts, NULL), SLEET_EINVAL);
        assert_int_equal(time_of(layout, last_id), end_ms - known.tick_ms);
        assert_int_equal(sleet_decode(layout, last_id < INT64_MAX ? last_id + 1 : -1, &parts),
                         SLEET_EINVAL);
        for (int i = 0; i < 20; i++) {
            check_round_trip(&known, layout, &seed);
            check_range(&known, layout, last_id, &seed);
        }
        sleet_layout_close(layout);
    }
}
