/* sleet_next_at: IDs for events that already have a timestamp. */
#include "api/generator.h"
#include "rig.h"

static sleet *open_pinned(const char *options)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED "%s", options);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    return gen;
}

static int64_t ms_of(sleet *gen, int64_t id)
{
    assert_true(id > 0);
    return rig_parts(gen, id).unix_ms;
}

RIG_TEST(an_id_bears_its_events_tick_or_the_last_one_passed)
{
    sleet *gen = open_pinned("");
    int64_t start_ms = rig_wall_ms();
    rig_run(gen, SECOND);
    assert_int_equal(ms_of(gen, sleet_next_at(gen, (start_ms + 5) * MS + 999999)), start_ms + 5);
    assert_int_equal(ms_of(gen, sleet_next_at(gen, (start_ms + 6) * MS)), start_ms + 6);
    assert_int_equal(ms_of(gen, sleet_next_at(gen, (start_ms + 2) * MS)), start_ms + 6);
    int64_t now = rig_next(gen);
    assert_int_equal(ms_of(gen, now), start_ms + 1000);
    assert_int_equal(sleet_next_at(gen, (start_ms + 7) * MS), now + 1);
    sleet_close(gen);
}

static bool read_the_clock;

static void note_reading(void)
{
    read_the_clock = true;
}

RIG_TEST(within_a_block_no_clock_is_read)
{
    static const char *const ways[] = {"", "order=strict"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        rig_setup(NULL);
        sleet *gen = open_pinned(ways[i]);
        int64_t at_ns = sleet_wall_ns(), last = sleet_next_at(gen, at_ns);
        read_the_clock = false;
        fake_time_hook = note_reading;
        for (int64_t call = 0; call < rig_describe(gen).block - 1; call++) {
            int64_t id = sleet_next_at(gen, at_ns + call);
            assert_true(id > last);
            last = id;
        }
        assert_false(read_the_clock);
        assert_true(sleet_next_at(gen, at_ns + MS) > last);
        assert_true(read_the_clock);
        sleet_close(gen);
    }
}

/* The host that this one replaced may have used those ticks, with a registry that is gone. */
RIG_TEST(a_backlog_starts_at_the_claim_and_spills_no_further_than_now)
{
    sleet *gen = open_pinned("order=strict");
    int64_t claim_ms = rig_wall_ms(), old_ns = (claim_ms - 60000) * MS;
    fake_time_pass(2 * MS);
    for (int64_t call = 0; call < 4 * 4096; call++) {
        assert_int_equal(ms_of(gen, sleet_next_at(gen, old_ns)), claim_ms + call / 4096);
        assert_int_equal(rig_wall_ms(), claim_ms + sleet_max(call / 4096, 2));
    }
    assert_int_equal(rig_stats(gen).waits, 1);
    sleet_close(gen);
}

RIG_TEST(a_time_ahead_is_waited_for_or_refused_at_once)
{
    sleet *gen = open_pinned("window=1h");
    int64_t now_ns = sleet_wall_ns();
    assert_int_equal(ms_of(gen, sleet_next_at(gen, now_ns + 50 * MS)), now_ns / MS + 50);
    assert_int_equal(rig_wall_ms(), now_ns / MS + 50);

    now_ns = sleet_wall_ns();
    assert_int_equal(sleet_next_at(gen, now_ns + 37 * SECOND), SLEET_ECLOCK); /* TAI */
    assert_int_equal(sleet_next_at(gen, INT64_MAX), SLEET_ECLOCK);
    assert_int_equal(sleet_next_at(gen, -1), SLEET_EINVAL);
    assert_int_equal(sleet_next_at(NULL, now_ns), SLEET_EINVAL);
    assert_int_equal(sleet_wall_ns(), now_ns);
    assert_int_equal(ms_of(gen, rig_next(gen)), now_ns / MS);
    sleet_close(gen);
}

RIG_TEST(no_time_gets_past_the_mark)
{
    sleet *gen = open_pinned("window=100ms");
    int64_t mark_ms = rig_node(9).mark_ms;
    fake_time_pass(SECOND);
    assert_int_equal(ms_of(gen, sleet_next_at(gen, mark_ms * MS)), mark_ms);
    assert_int_equal(sleet_next_at(gen, (mark_ms + 1) * MS), SLEET_ELEASE);
    sleet_close(gen);
}

/* As a signal handler could. On the same CPU, the call would follow it into its tick. */
RIG_TEST(an_old_tick_is_not_taken_for_the_present)
{
    sleet *gen = open_pinned("");
    int64_t start_ms = rig_wall_ms();
    rig_run(gen, SECOND);
    for (int call = 0; call < 20; call++) /* enough for a run */
        assert_int_equal(ms_of(gen, sleet_next_at(gen, (start_ms + 5) * MS)), start_ms + 5);
    assert_int_equal(ms_of(gen, rig_next(gen)), start_ms + 1000);
    sleet_close(gen);
}

/* A member that joins during a stall can have an `after` that the clock has yet to reach. */
RIG_TEST(a_threads_first_call_borrows_no_time_from_after)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=9" STEPPED);
    int64_t after_ms = rig_wall_ms() + 100;
    gen->minter.start_above = (uint64_t)(after_ms - gen->minter.epoch_ns / MS) << 22;
    assert_int_equal(ms_of(gen, sleet_next_at(gen, sleet_wall_ns())), after_ms);
    assert_true(rig_wall_ms() >= after_ms);
    sleet_close(gen);
}
