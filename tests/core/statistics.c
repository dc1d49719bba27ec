/* sleet_stats, and structs that may grow. */
#include "rig.h"

RIG_TEST(the_figures_follow_what_happens)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=1 order=strict" STEPPED);
    sleet_statistics statistics = rig_stats(gen);
    assert_int_equal(statistics.fence_ns, 2001 * MS);
    assert_int_equal(statistics.remaining_ms, 3487858230209 - rig_wall_ms());
    assert_int_equal(statistics.claims, 1);
    assert_int_equal(statistics.waits + statistics.borrows + statistics.registry_errors, 0);
    assert_string_equal(statistics.last_error, "");

    for (int i = 0; i < 3 * 4096 + 1; i++)
        rig_next(gen);
    fake_time_pass(297 * MS);
    statistics = rig_stats(gen);
    assert_int_equal(statistics.waits, 3);
    assert_int_equal(statistics.fence_ns, 1701 * MS);
    sleet_close(gen);
}

RIG_TEST(older_and_newer_callers_get_what_they_know)
{
    sleet *gen = rig_open("machine=1");
    struct {
        sleet_statistics known;
        int64_t newer;
    } theirs;
    memset(&theirs, 0xff, sizeof theirs);
    assert_int_equal(sleet_stats(gen, &theirs.known, offsetof(sleet_statistics, waits)), 0);
    assert_int_equal(theirs.known.steps_forward, 0);
    assert_int_equal(theirs.known.waits, UINT64_MAX);
    assert_int_equal(sleet_stats(gen, (sleet_statistics *)&theirs, sizeof theirs), 0);
    assert_int_equal(theirs.known.claims, 1);
    assert_int_equal(theirs.newer, 0);
    assert_int_equal(sleet_stats(gen, NULL, 0), SLEET_EINVAL);
    sleet_close(gen);
}
