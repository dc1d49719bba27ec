/* Clocks that step, drift, stop and run out. */
#include <stdio.h>

#include "api/generator.h"
#include "keeper/actions.h"
#include "mint/moment.h"
#include "rig.h"

static sleet *open_stepped(const char *options)
{
    fake_time_detach(20);
    return rig_open("machine=1" STEPPED "%s", options);
}

static int64_t next_ms(sleet *gen)
{
    return rig_parts(gen, rig_next(gen)).unix_ms;
}

RIG_TEST(minting_goes_on_through_a_step_back)
{
    static const int64_t steps_ns[] = {MS, SECOND, HOUR};
    for (size_t i = 0; i < COUNT(steps_ns); i++) {
        rig_setup(NULL);
        sleet *gen = open_stepped("");
        int64_t last = rig_next(gen), start_ms = rig_wall_ms();
        fake_time_step_wall(-steps_ns[i]);
        rig_run(gen, 0);
        sleet_statistics statistics = rig_stats(gen);
        assert_in_range(statistics.clock_offset_ns, steps_ns[i] - 1000, steps_ns[i] + 1000);
        assert_int_equal(statistics.steps_back, 1);

        for (int64_t ms = 1; ms <= 12000; ms++) {
            rig_run(gen, MS);
            int64_t id = sleet_try_next(gen);
            assert_true(id > last);
            assert_in_range(rig_parts(gen, id).unix_ms, start_ms + ms * 9 / 10 - 1,
                            start_ms + ms + 20);
            last = id;
        }
        if (steps_ns[i] < HOUR)
            assert_in_range(rig_wall_ms() - next_ms(gen) + 1, 0, 1);
        assert_int_equal(rig_stats(gen).steps_back, 1);
        sleet_close(gen);
    }
}

RIG_TEST(the_sequence_survives_a_clock_that_wavers)
{
    sleet *gen = open_stepped("order=strict max_skew=1ms");
    int64_t first = rig_next(gen);
    fake_time_step_wall(-2 * MS);
    rig_run(gen, 0);
    int64_t id; /* sleet_next would finish its millisecond before it heard of the step */
    assert_int_equal(sleet_next_batch(gen, &id, 1), SLEET_ECLOCK);
    fake_time_step_wall(2 * MS);
    rig_run(gen, 0);
    assert_int_equal(rig_next(gen), first + 1);
    sleet_close(gen);
}

RIG_TEST(a_step_forward_is_followed_once_it_has_lasted)
{
    static const struct {
        int64_t step_ns, lasts_ns;
    } cases[] = {{60 * SECOND, 0}, {8 * HOUR, 28800 * MS}, {YEAR, 60 * SECOND}};
    fake_time_detach(20);
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet *gen = rig_open("machine=1 window=10s" STEPPED);
        fake_time_step_wall(cases[i].step_ns);
        if (cases[i].lasts_ns) {
            rig_run(gen, cases[i].lasts_ns - 10 * MS);
            assert_int_equal(next_ms(gen), rig_wall_ms() - cases[i].step_ns / MS);
            assert_in_range(-rig_stats(gen).clock_offset_ns, cases[i].step_ns - MS,
                            cases[i].step_ns + MS);
            assert_contains(rig_stats(gen).last_error, "which follow it once");
            assert_int_equal(sleet_next_at(gen, sleet_wall_ns()), SLEET_ECLOCK);
            assert_contains(rig_stats(gen).last_error, "has not followed it yet");
        }
        rig_run(gen, cases[i].lasts_ns ? 110 * MS : 0);
        assert_int_equal(next_ms(gen), rig_wall_ms());
        assert_int_equal(rig_stats(gen).steps_forward, 1);
        assert_true(rig_stats(gen).clock_offset_ns >= 0);
        sleet_close(gen);
    }
}

/* With `share`, a member joins meanwhile, and the last one restarts. */
SHARE_TEST(a_step_that_does_not_last_leaves_no_trace)
{
    static const struct {
        int64_t step_ns, lasts_ns;
    } cases[] = {{2 * 60 * SECOND, 100 * MS}, {YEAR, 300 * MS}, {60 * YEAR, 5 * 60 * SECOND}};
    fake_time_detach(20);
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        int64_t step_ns = cases[i / 2].step_ns;
        const char *options = i % 2 ? STEPPED "machine=2" : STEPPED "machine=1 share=off";
        sleet *gen = share_open(options);
        fake_time_step_wall(step_ns);
        rig_run(gen, cases[i / 2].lasts_ns);
        if (i % 2) {
            sleet_close(share_open(options));
            sleet_close(gen);
            gen = share_open(options);
        }
        assert_int_equal(next_ms(gen), rig_wall_ms() - step_ns / MS);
        fake_time_step_wall(-step_ns);
        rig_run(gen, 200 * MS);
        assert_int_equal(next_ms(gen), rig_wall_ms());
        assert_true(rig_node(1 + (int64_t)i % 2).mark_ms <= rig_wall_ms() + 2001);
        sleet_close(gen);
        gen = share_open(options);
        assert_int_equal(next_ms(gen), rig_wall_ms());
        sleet_close(gen);
    }
}

RIG_TEST(a_second_step_has_to_last_by_itself)
{
    sleet *gen = open_stepped("");
    fake_time_step_wall(YEAR);
    rig_run(gen, 59 * SECOND);
    fake_time_step_wall(YEAR);
    for (int small_steps = 0; small_steps < 6; small_steps++) {
        assert_true(next_ms(gen) < rig_wall_ms() - YEAR / MS);
        rig_run(gen, 10 * SECOND + 100 * MS);
        fake_time_step_wall(SECOND);
    }
    rig_run(gen, 0);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
}

SHARE_TEST(a_segment_that_nobody_has_watched_takes_the_wall_clock)
{
    fake_time_detach(20);
    sleet_close(share_open(STEPPED "window=1h"));
    fake_time_step_wall(8 * HOUR);
    fake_time_pass(30 * SECOND);
    sleet *gen = share_open(STEPPED "window=1h");
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(a_clock_that_starts_past_the_end_is_named)
{
    fake_time_detach(20);
    fake_time_step_wall(60 * YEAR);
    assert_contains(rig_refused(SLEET_EEXHAUSTED, "machine=1" STEPPED), "correct the clock");
    fake_time_step_wall(-60 * YEAR);
    sleet *gen = rig_open("machine=1" STEPPED);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(max_skew_stalls_after_a_step_back)
{
    sleet *gen = open_stepped("max_skew=100ms");
    fake_time_step_wall(-MS);
    rig_run(gen, 0);
    int64_t last = rig_next(gen);

    fake_time_step_wall(-SECOND);
    rig_run(gen, 900 * MS);
    assert_int_equal(sleet_try_next(gen), SLEET_ECLOCK);
    assert_int_equal(sleet_next(gen), SLEET_ECLOCK);
    assert_true(rig_stats(gen).stalled);
    assert_contains(rig_stats(gen).last_error, "stepped back by 1 s");

    /* However late the keeper finds that the clock has caught up, that is no step forward. */
    fake_time_pass(700 * MS);
    rig_run(gen, 0);
    assert_true(rig_next(gen) > last);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    assert_false(rig_stats(gen).stalled);
    sleet_close(gen);
}

RIG_TEST(a_stall_does_not_push_the_mark_away)
{
    sleet *gen = open_stepped("max_skew=100ms");
    int64_t start_ms = rig_wall_ms();
    fake_time_step_wall(-HOUR);
    rig_run(gen, 30 * SECOND);
    assert_in_range(rig_node(1).mark_ms, start_ms, start_ms + 2001);
    sleet_close(gen);
}

RIG_TEST(max_skew_does_not_follow_a_step_forward)
{
    sleet *gen = open_stepped("max_skew=100ms");
    int64_t start_ms = rig_wall_ms();
    fake_time_step_wall(8 * HOUR);
    rig_run(gen, 5 * SECOND);
    assert_int_equal(sleet_next(gen), SLEET_ECLOCK);
    assert_true(rig_node(1).mark_ms < start_ms + 8000);
    fake_time_step_wall(-8 * HOUR);
    rig_run(gen, 0);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(a_stalled_call_waits_for_the_keeper_thread)
{
    sleet *gen = rig_open("machine=1 max_skew=100ms timeout=60s");
    int64_t last = rig_next(gen), stepped_ms = rig_wall_ms();
    fake_time_step_wall(-HOUR);
    rig_await(sleet_try_next(gen) == SLEET_ECLOCK);
    fake_time_step_wall(HOUR - SECOND);
    assert_true(rig_next(gen) > last);
    assert_true(rig_wall_ms() >= stepped_ms);
    sleet_close(gen);

    gen = rig_open("machine=2 max_skew=100ms timeout=50ms");
    fake_time_step_wall(-HOUR);
    rig_await(sleet_try_next(gen) == SLEET_ECLOCK);
    assert_int_equal(sleet_next(gen), SLEET_ECLOCK);
    sleet_close(gen);
}

RIG_TEST(a_mark_hours_ahead_is_refused_at_once)
{
    sleet *gen = open_stepped("machine=0");
    fake_time_step_wall(8 * HOUR);
    rig_run(gen, 29 * SECOND);
    char mark[SLEET_TIME_TEXT_SIZE], now[SLEET_TIME_TEXT_SIZE];
    sleet_format_time(next_ms(gen), mark, sizeof mark);
    fake_time_step_wall(-8 * HOUR);
    sleet_close(gen);

    sleet_format_time(rig_wall_ms(), now, sizeof now);
    const char *message = rig_refused(SLEET_ECLOCK, "machine=0" STEPPED);
    assert_contains(message, mark);
    assert_contains(message, now);
    assert_contains(message, "use another machine ID or machine=auto");
    assert_int_equal(fake_time_slept_ns(), 0);

    gen = rig_open("machine=auto" STEPPED);
    assert_int_equal(rig_describe(gen).machine, 1);
    sleet_close(gen);
}

RIG_TEST(a_clock_that_stands_still_ends_in_an_error)
{
    sleet *gen = open_stepped("timeout=300ms");
    fake_time_stand_still();
    int64_t id;
    while ((id = sleet_next(gen)) > 0)
        continue;
    assert_int_equal(id, SLEET_ECLOCK);
    assert_in_range(fake_time_slept_ns(), 299 * MS, 301 * MS);
    sleet_close(gen);
    rig_refused(SLEET_ECLOCK, "machine=1 keeper=manual"); /* nor does opening wait for ever */
}

static void assert_on_time(sleet *gen)
{
    int64_t before_ms = rig_wall_ms(), id_ms = next_ms(gen);
    assert_in_range(id_ms, before_ms - 1, rig_wall_ms() + 1);
}

/* Far more than any real drift, so that a scale that is never corrected would show at once. */
RIG_TEST(a_drifting_counter_is_calibrated_again)
{
    for (int64_t ppm = -50000; ppm <= 50000; ppm += 100000) {
        rig_setup(NULL);
        sleet *gen = rig_open("machine=1 timeout=60s");
        bool counted = strcmp(rig_describe(gen).clock, "tsc") == 0;
        fake_time_drift(ppm);
        test_sleep_ms(600);
        rig_await(rig_stats(gen).counter_in_use == counted);
        for (int i = 0; i < 200; i++, test_sleep_ms(1))
            assert_on_time(gen);
        sleet_close(gen);
    }
}

RIG_TEST(after_a_suspend_the_time_is_right_again)
{
    sleet *gen = rig_open("machine=1 keeper=manual");
    int64_t last = rig_next(gen);
    fake_time_pass(HOUR);
    for (int round = 0; round < 4; round++) {
        test_sleep_ms(sleet_maintain(gen) / MS + 2);
        sleet_maintain(gen);
        assert_on_time(gen);
        assert_true(rig_next(gen) > last);
    }
    sleet_close(gen);
}

RIG_TEST(a_counter_that_is_off_is_not_believed)
{
    sleet *gen = rig_open("machine=1 keeper=manual window=1h");
    fake_time_pass(200 * MS); /* within the snapshot's span, and the keeper does not know */
    for (int i = 0; i < 3; i++)
        assert_on_time(gen);
    sleet_close(gen);
}

RIG_TEST(a_late_keeper_costs_no_accuracy)
{
    sleet *gen = rig_open("machine=1 keeper=manual window=1h");
    assert_on_time(gen);
    test_sleep_ms(420);
    fake_time_pass(200 * MS);
    assert_on_time(gen);
    sleet_close(gen);
}

static void pass_5_ms_at_each_reading(void)
{
    fake_time_pass(5 * MS);
    fake_time_hook = pass_5_ms_at_each_reading;
}

/* A slow keeper reads the counter, and only later the wall clock. A thread reads the counter
 * between the two, and is preempted until the keeper has published both. */
RIG_TEST(an_old_reading_does_not_put_a_lane_ahead)
{
    sleet *gen = open_stepped("window=1h");
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    rig_next(gen);
    fake_time_pass(sleet_maintain(gen));
    pass_5_ms_at_each_reading();
    sleet_keeper_update_clock(&gen->keeper);
    fake_time_hook = NULL;
    sleet_keeper_state published;
    sleet_state_read(&gen->keeper, &published);
    sleet_reading old = {(uint32_t)rig_cpu(0), published.snapshot.scale.count};
    assert_true((int64_t)old.count <= published.snapshot.map.boot_ns - 5 * MS);

    sleet_lanes_forget_scales(&gen->minter.lanes);
    sleet_read_moment(&gen->minter, old, &(sleet_moment){0});
    assert_on_time(gen);
    sleet_close(gen);
}

RIG_TEST(the_last_tick_is_the_end)
{
    sleet *gen = open_stepped("machine=31 datacenter=31 order=strict");
    int64_t end_ms = sleet_layout_describe(sleet_layout_of(gen))->end_ms;
    fake_time_step_wall((end_ms - 61000) * MS - sleet_wall_ns());
    rig_run(gen, (end_ms - 1) * MS - sleet_wall_ns() + 10000);
    int64_t id, last = 0;
    while ((id = sleet_next(gen)) > 0)
        last = id;
    assert_int_equal(last, INT64_MAX);
    assert_int_equal(id, SLEET_EEXHAUSTED);
    rig_run(gen, 5 * SECOND);
    assert_int_equal(sleet_try_next(gen), SLEET_EEXHAUSTED);
    assert_int_equal(rig_stats(gen).remaining_ms, 0);
    sleet_close(gen);
    assert_contains(rig_refused(SLEET_EEXHAUSTED, "machine=2" STEPPED), "2080-07-10");
}

RIG_TEST(a_manual_keeper_fails_at_the_fence_at_once)
{
    sleet *gen = open_stepped("");
    fake_time_pass(2000 * MS);
    assert_int_equal(next_ms(gen), rig_node(1).mark_ms);
    fake_time_pass(MS);
    assert_int_equal(sleet_try_next(gen), SLEET_EAGAIN);
    assert_int_equal(sleet_next(gen), SLEET_ELEASE);
    assert_int_equal(fake_time_slept_ns(), 0);
    assert_in_range(sleet_maintain(gen), 99 * MS, 100 * MS);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(the_option_after_is_waited_for_or_refused)
{
    sleet *gen = open_stepped("");
    long long theirs = rig_next(gen) + (INT64_C(3000) << 22) + (1 << 20);
    sleet_close(gen);
    assert_contains(
        rig_refused(SLEET_ECLOCK, "machine=1 open_timeout=2s after=%lld" STEPPED, theirs),
        "option after");
    assert_true(rig_node(1).mark_ms <= rig_wall_ms());
    gen = rig_open("machine=1 after=%lld" STEPPED, theirs);
    assert_true(sleet_try_next(gen) > theirs);
    assert_int_equal(next_ms(gen), rig_wall_ms());
    sleet_close(gen);
    rig_refused(SLEET_ECLOCK, "machine=1 after=9223372036854775807" STEPPED);
}

RIG_TEST(a_long_tick_with_no_registry_is_named_as_the_cause)
{
    fake_time_detach(20);
    const char *message =
        rig_refused(SLEET_ECLOCK, "machine=1 registry=none tick=1h open_timeout=0" STEPPED);
    assert_contains(message, "a shorter tick");
    assert_null(strstr(message, "after"));
}
