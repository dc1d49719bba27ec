/* Cutting the range into blocks, and turning slots into IDs. */
#include "lanes/geometry.h"

#include <stdio.h>

#include "rig.h"

static sleet_layout layout;

/* With stream 0. */
static sleet_geometry plan(const char *fields, int64_t machines, size_t lanes)
{
    assert_int_equal(sleet_layout_init(&layout, fields, 0, 1, NULL), 0);
    return sleet_geometry_plan(&layout, machines, lanes + 1, false);
}

RIG_TEST(blocks_are_as_documented)
{
    static const struct {
        size_t lanes;
        int64_t machines;
        uint64_t block, one_thread;
    } rows[] = {{2, 1, 256, 3584}, {64, 1, 16, 3072},  {192, 1, 16, 1024},
                {256, 1, 8, 2048}, {256, 2, 16, 4096}, {1024, 1, 2, 2048}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        sleet_geometry geometry = plan("twitter", rows[i].machines, rows[i].lanes);
        assert_int_equal(geometry.block, rows[i].block);
        assert_int_equal((geometry.spares + 1) * geometry.block, rows[i].one_thread);
    }
}

RIG_TEST(too_small_a_range_is_strict)
{
    assert_false(plan("sonyflake", 1, 192).strict);
    assert_true(plan("sonyflake", 1, 193).strict);
    /* Blocks are cut smaller until a spare remains beside the lane's and the stream's. */
    assert_int_equal(plan("time:41,machine:2,sequence:1", 3, 1).block, 2);
    assert_int_equal(plan("time:41,sequence:2", 1, 1).block, 1);
    assert_true(plan("time:41,sequence:1", 1, 1).strict);
}

static void random_fields(uint64_t *seed, char *text)
{
    const char *names[] = {"datacenter", "machine", "sequence"};
    text += sprintf(text, "time:41");
    for (size_t left = COUNT(names); left > 0; left--) {
        size_t pick = test_random(seed) % left;
        text += sprintf(text, ",%s:%d", names[pick], 1 + (int)(test_random(seed) % 6));
        names[pick] = names[left - 1];
    }
}

static void check_slots(const sleet_geometry *geometry, sleet_parts first, int64_t machines)
{
    static int64_t ids[64 * 64];
    uint64_t base = (uint64_t)sleet_compose(&layout, &first, NULL);
    sleet_geometry_fill(geometry, base, 0, geometry->range, ids);
    for (uint64_t slot = 0; slot < geometry->range; slot++) {
        sleet_parts parts;
        assert_int_equal(sleet_decode(&layout, ids[slot], &parts), 0);
        assert_int_equal(parts.unix_ms, first.unix_ms);
        assert_int_equal(parts.datacenter, first.datacenter);
        assert_in_range(parts.machine, first.machine, first.machine + machines - 1);
        assert_true(slot == 0 || ids[slot] > ids[slot - 1]);
        assert_int_equal(sleet_offset_slot(geometry, (uint64_t)ids[slot] - base), slot);

        /* The quick path's step never leaves the block. */
        uint64_t next = (uint64_t)ids[slot] + geometry->step;
        if (next & geometry->step_mask) {
            assert_true((slot + 1) % geometry->block != 0);
            assert_int_equal(next, ids[slot + 1]);
        }
    }
}

RIG_TEST(slots_rise_and_stay_ours_in_any_layout)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char fields[64];
        random_fields(&seed, fields);
        plan(fields, 1, 1);
        sleet_parts first = {.unix_ms = 77};
        first.datacenter = (int64_t)(test_random(&seed) % (uint64_t)layout.info.datacenters);
        first.machine = (int64_t)(test_random(&seed) % (uint64_t)layout.info.machines);
        int64_t machines =
            1 + (int64_t)(test_random(&seed) % (uint64_t)(layout.info.machines - first.machine));
        sleet_geometry geometry = plan(fields, machines, 1 + test_random(&seed) % 9);
        assert_true(geometry.strict ||
                    (geometry.lanes + geometry.spares) * geometry.block <= geometry.range);
        check_slots(&geometry, first, machines);
    }
}
