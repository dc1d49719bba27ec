/* The calls that never wait, and how a caller learns that its own time or ID was too far ahead. */
#include <errno.h>

#include "streams_rig.h"

static sleet *open_stepped(const char *more)
{
    fake_time_detach(0);
    return rig_open("machine=9 %s" STEPPED, more);
}

RIG_TEST(a_batch_that_may_not_wait_stops_at_the_end_of_the_tick)
{
    static int64_t ids[5000];
    sleet *gen = open_stepped("order=strict");
    int64_t start_ns = sleet_boot_ns();
    assert_int_equal(sleet_try_next_batch(gen, ids, 10), 10);
    assert_int_equal(sleet_try_next_batch(gen, ids + 10, 4990), 4086);
    assert_int_equal(ids[4095], ids[0] + 4095);
    assert_int_equal(sleet_try_next_batch(gen, ids, 1), SLEET_EAGAIN);
    assert_int_equal(sleet_try_next_at(gen, sleet_wall_ns()), SLEET_EAGAIN);
    assert_int_equal(sleet_try_next_batch(gen, NULL, 0), 0);
    assert_int_equal(sleet_try_next_batch(gen, NULL, 1), SLEET_EINVAL);
    assert_int_equal(sleet_try_next_batch(NULL, ids, 1), SLEET_EINVAL);
    assert_int_equal(sleet_boot_ns(), start_ns);
    assert_string_equal(rig_stats(gen).last_error, "");
    sleet_close(gen);
}

RIG_TEST(a_time_that_is_a_little_ahead_is_not_waited_for)
{
    sleet *gen = open_stepped("");
    int64_t now_ns = sleet_wall_ns(), id = sleet_try_next_at(gen, now_ns);
    assert_int_equal(rig_parts(gen, id).unix_ms, now_ns / MS);
    assert_true(sleet_try_next_at(gen, now_ns) > id);
    assert_int_equal(sleet_try_next_at(gen, now_ns + SECOND), SLEET_EAGAIN);
    assert_int_equal(sleet_check_time(gen, now_ns + SECOND, NULL), 0);
    assert_int_equal(sleet_try_next_at(gen, -1), SLEET_EINVAL);
    assert_int_equal(sleet_try_next_at(NULL, now_ns), SLEET_EINVAL);
    assert_int_equal(sleet_wall_ns(), now_ns);
    assert_string_equal(rig_stats(gen).last_error, "");

    rig_run(gen, SECOND);
    assert_int_equal(rig_parts(gen, sleet_try_next_at(gen, now_ns + SECOND)).unix_ms,
                     rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(a_time_in_tai_or_a_wrong_unit_is_named_as_the_cause)
{
    sleet *gen = open_stepped("");
    sleet_error error;
    int64_t tai_ns = sleet_wall_ns() + 37 * SECOND;
    assert_int_equal(sleet_next_at(gen, tai_ns), SLEET_ECLOCK);
    assert_int_equal(sleet_check_time(gen, tai_ns, &error), SLEET_ECLOCK);
    assert_int_equal(error.code, SLEET_ECLOCK);
    assert_contains(error.message, "the time that the caller gave");
    assert_contains(error.message, "is 37 s ahead");
    assert_string_equal(rig_stats(gen).last_error, error.message);

    assert_int_equal(sleet_try_next_at(gen, INT64_MAX), SLEET_ECLOCK);
    assert_contains(rig_stats(gen).last_error, "9223372036854775807, is 2");
    assert_contains(rig_stats(gen).last_error, "years ahead");
    assert_int_equal(sleet_check_time(gen, sleet_wall_ns(), &error), 0);
    assert_int_equal(sleet_check_time(gen, -1, &error), SLEET_EINVAL);
    assert_int_equal(sleet_check_time(NULL, 0, &error), SLEET_EINVAL);
    sleet_close(gen);
}

RIG_TEST(an_id_from_the_future_is_named_as_the_cause)
{
    sleet *gen = open_stepped("");
    sleet_error error;
    int64_t id = rig_next(gen);
    assert_int_equal(sleet_check_id(gen, id, &error), 0);
    id += INT64_C(3) * 3600000 << 22;
    assert_int_equal(sleet_next_after(gen, id), SLEET_ECLOCK);
    assert_int_equal(sleet_check_id(gen, id, &error), SLEET_ECLOCK);
    assert_contains(error.message, "the ID that the caller gave");
    assert_contains(error.message, "is 3 hours ahead");
    assert_string_equal(rig_stats(gen).last_error, error.message);
    sleet_close(gen);

    /* An ID of a wider layout lies beyond this one's end. */
    gen = rig_open("machine=1 registry=none layout=time:41,machine:4,sequence:8" STEPPED);
    assert_int_equal(sleet_next_after(gen, id), SLEET_EEXHAUSTED);
    assert_contains(rig_stats(gen).last_error, "check that it has this layout");
    sleet_close(gen);
}

RIG_TEST(the_caller_is_not_blamed_for_a_later_fault)
{
    sleet *gen = open_stepped("max_skew=1s");
    assert_int_equal(sleet_next_at(gen, sleet_wall_ns() + HOUR), SLEET_ECLOCK);
    fake_disk.write_errno = ENOSPC;
    rig_run(gen, 600 * MS);
    assert_contains(rig_stats(gen).last_error, strerror(ENOSPC));
    fake_disk.write_errno = 0;
    rig_run(gen, SECOND);

    /* The caller's time is the wall clock's, and the generator's has stayed behind. */
    assert_int_equal(sleet_next_at(gen, sleet_wall_ns() + HOUR), SLEET_ECLOCK);
    fake_time_step_wall(HOUR);
    rig_run(gen, 100 * MS);
    assert_contains(rig_stats(gen).last_error, "max_skew");
    assert_int_equal(sleet_next_at(gen, sleet_wall_ns()), SLEET_ECLOCK);
    assert_int_equal(sleet_check_time(gen, sleet_wall_ns(), NULL), 0);
    sleet_close(gen);
}
