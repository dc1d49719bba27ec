/* A disk that is full, read-only, failing or slow. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "rig.h"

static void fail_and_recover(atomic_int *fault, int cause)
{
    rig_setup(NULL);
    fake_time_detach(20);
    *fault = cause;
    assert_contains(rig_refused(SLEET_EIO, "machine=1" STEPPED), strerror(cause));
    *fault = 0;
    sleet_close(rig_open("machine=1" STEPPED));
    *fault = cause;
    assert_contains(rig_refused(SLEET_EIO, "machine=1" STEPPED), strerror(cause));
    *fault = 0;

    sleet *gen = rig_open("machine=1" STEPPED);
    int64_t mark_ms = rig_node(1).mark_ms, id, last = 0;
    *fault = cause;
    for (; (id = sleet_try_next(gen)) > 0; rig_run(gen, MS / 2)) {
        assert_true(rig_parts(gen, id).unix_ms <= mark_ms);
        last = id;
    }
    assert_int_equal(id, SLEET_ELEASE);
    assert_int_equal(rig_parts(gen, last).unix_ms, mark_ms);
    assert_true(rig_node(1).mark_ms >= mark_ms); /* every failed write tore the same copy */
    sleet_statistics statistics = rig_stats(gen);
    assert_contains(statistics.last_error, strerror(cause));
    assert_true(statistics.registry_errors > 0 && statistics.fence_ns == 0);

    *fault = 0;
    rig_run(gen, 100 * MS);
    assert_true(sleet_try_next(gen) > last);
    sleet_close(gen);
}

RIG_TEST(minting_stops_at_the_mark_and_resumes_with_the_disk)
{
    fail_and_recover(&fake_disk.write_errno, ENOSPC);
    fail_and_recover(&fake_disk.write_errno, EROFS);
    fail_and_recover(&fake_disk.sync_errno, EIO);
}

RIG_TEST(a_slow_disk_is_only_late)
{
    sleet *gen = rig_open("machine=1 window=100ms timeout=20ms");
    fake_disk.hangs = true;
    rig_await(fake_disk.hanging);
    test_sleep_ms(102);
    assert_int_equal(sleet_try_next(gen), SLEET_EAGAIN);
    assert_int_equal(sleet_next(gen), SLEET_ELEASE);
    fake_disk.hangs = false;
    rig_await(sleet_try_next(gen) > 0);
    assert_int_equal(rig_stats(gen).registry_errors, 0);
    sleet_close(gen);
}

RIG_TEST(the_clock_is_kept_while_the_disk_hangs)
{
    sleet *gen = rig_open("machine=1 window=4s");
    bool counts = rig_stats(gen).counter_in_use;
    fake_disk.hangs = true;
    rig_await(fake_disk.hanging);
    test_sleep_ms(500); /* longer than a snapshot vouches for the counter */
    fake_time_step_wall(-10 * MS);
    rig_await(rig_stats(gen).steps_back == 1);
    rig_await(rig_stats(gen).counter_in_use || !counts);
    fake_disk.hangs = false;
    sleet_close(gen);
}

RIG_TEST(a_record_cut_short_under_its_holder_is_mended)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1" STEPPED);
    assert_int_equal(truncate(rig_path("machine-0-1"), 10), 0);
    rig_refused(SLEET_EBUSY, "machine=1" STEPPED);
    rig_run(gen, SECOND);
    assert_true(rig_node(1).mark_ms > rig_parts(gen, rig_next(gen)).unix_ms);
    sleet_close(gen);
}

RIG_TEST(no_registry_needs_no_disk_and_no_keeper)
{
    fake_time_detach(20);
    fake_disk.write_errno = EROFS;
    sleet *gen = rig_open("machine=1 registry=none" STEPPED);
    fake_time_pass(HOUR);
    assert_int_equal(rig_parts(gen, rig_next(gen)).unix_ms, rig_wall_ms());
    assert_int_equal(rig_stats(gen).fence_ns, INT64_MAX);
    sleet_close(gen);
}

RIG_TEST(a_relative_registry_stays_where_it_was)
{
    fake_time_detach(20);
    assert_int_equal(chdir(test_directory()), 0);
    sleet *gen = rig_open("machine=1 registry='deep/and wide'" STEPPED);
    assert_int_equal(access("deep/and wide/machine-0-1", F_OK), 0);
    assert_int_equal(chdir(test_directory()), 0);
    rig_run(gen, 3 * SECOND);
    assert_int_equal(rig_stats(gen).registry_errors, 0);
    assert_int_equal(access("deep", F_OK), -1);
    sleet_close(gen);
}

static void *open_machine_one(void *unused)
{
    (void)unused;
    return sleet_open("machine=1", NULL);
}

RIG_TEST(a_second_generator_is_told_that_this_process_holds_the_machine_id)
{
    sleet_close(rig_open("machine=1"));
    fake_disk.hangs = true;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, open_machine_one, NULL), 0);
    rig_await(fake_disk.hanging);
    const char *message = rig_refused(SLEET_EBUSY, "machine=1");
    fake_disk.hangs = false;
    void *first;
    assert_int_equal(pthread_join(thread, &first), 0);
    assert_contains(message, "held by this process, in which another thread");
    assert_contains(rig_refused(SLEET_EBUSY, "machine=1"), "another generator in this process");
    sleet_close(first);
}

RIG_TEST(a_registry_that_is_too_slow_names_the_window_that_it_needs)
{
    const char *many = "layout=time:41,machine:10,sequence:12 machine=0 machines=512" STEPPED;
    fake_time_detach(20);
    fake_disk.sync_ns = 2 * MS;
    assert_contains(rig_refused(SLEET_EIO, "%s", many), "use window=9s or more");
    sleet *gen = rig_open("%s window=9s", many);
    for (int rounds = 0; rounds < 10; rounds++) {
        fake_time_pass(sleet_maintain(gen));
        assert_true(rig_stats(gen).fence_ns > 2100 * MS);
        rig_next(gen);
    }
    assert_string_equal(rig_stats(gen).last_error, "");

    fake_disk.sync_ns = 10 * MS;
    for (int rounds = 0; rounds < 5; rounds++)
        fake_time_pass(sleet_maintain(gen));
    assert_int_equal(sleet_next(gen), SLEET_ELEASE);
    assert_contains(rig_stats(gen).last_error, "use window=41s or more");
    sleet_close(gen);
}
