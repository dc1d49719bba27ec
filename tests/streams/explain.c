/* The message that sleet_explain gives for a failed minting call. */
#include <errno.h>

#include "streams_rig.h"

static const char *explained(sleet *gen, int64_t code)
{
    static sleet_error error;
    assert_int_equal(sleet_explain(gen, (int)code, &error), code);
    assert_int_equal(error.code, code);
    return error.message;
}

static void fill_the_disk(sleet *gen)
{
    fake_disk.write_errno = ENOSPC;
    rig_run(gen, 3 * SECOND);
    assert_int_equal(sleet_next(gen), SLEET_ELEASE);
}

RIG_TEST(an_old_fault_is_not_blamed_for_another_code)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    fill_the_disk(gen);
    assert_contains(explained(gen, SLEET_ELEASE), strerror(ENOSPC));

    fake_disk.write_errno = 0;
    rig_run(gen, SECOND);
    rig_next(gen);
    assert_contains(rig_stats(gen).last_error, strerror(ENOSPC));
    assert_string_equal(explained(gen, SLEET_EAGAIN), sleet_strerror(SLEET_EAGAIN));
    assert_string_equal(explained(gen, SLEET_ECLOCK), sleet_strerror(SLEET_ECLOCK));
    sleet_close(gen);
}

RIG_TEST(a_stepped_clock_and_a_wrong_time_are_told_apart)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 max_skew=1s" STEPPED);
    assert_contains(explained(gen, sleet_next_at(gen, sleet_wall_ns() + 37 * SECOND)),
                    "is 37 s ahead");
    fake_time_step_wall(HOUR);
    rig_run(gen, 100 * MS);
    assert_contains(explained(gen, sleet_next(gen)), "the wall clock stepped forward by");
    sleet_close(gen);
}

RIG_TEST(a_long_cause_keeps_its_end)
{
    fake_time_detach(0);
    char name[151] = "";
    memset(name, 'r', sizeof name - 1);
    sleet *gen = rig_open("machine=9 registry=%s" STEPPED, rig_path(name));
    fill_the_disk(gen);
    assert_string_equal(explained(gen, SLEET_ELEASE), rig_stats(gen).last_error);
    assert_contains(explained(gen, SLEET_ELEASE), strerror(ENOSPC));
    fake_disk.write_errno = 0;
    sleet_close(gen);
}

RIG_TEST(it_needs_neither_a_generator_nor_an_error)
{
    assert_string_equal(explained(NULL, SLEET_ECLOCK), sleet_strerror(SLEET_ECLOCK));
    assert_int_equal(sleet_explain(NULL, SLEET_EIO, NULL), SLEET_EIO);
}

RIG_TEST(what_the_program_has_left_undone_is_named)
{
    sleet *gen = rig_open("machine=9 clock=manual");
    assert_contains(explained(gen, sleet_next(gen)), "with clock=manual, set a time first");
    assert_int_equal(sleet_set_time(gen, sleet_wall_ns()), 0);
    assert_string_equal(rig_stats(gen).last_error, "");
    sleet_close(gen);

    fake_time_detach(0);
    gen = rig_open("machine=9" STEPPED);
    fill_the_disk(gen);
    fake_disk.write_errno = 0;
    rig_run(gen, SECOND);
    fake_time_pass(3 * SECOND);
    assert_contains(explained(gen, sleet_next(gen)), "sleet_maintain must be called");
    sleet_close(gen);
}
