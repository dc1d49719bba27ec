/* The scale in a stream's line: when the quick path is taken, and when it must not be. */
#include "streams_rig.h"

/* What the quick path would give now, on detached time, or 0. It changes nothing. */
static int64_t peek(sleet *gen, uint64_t key)
{
    const sleet_stream *line = sleet_stream_for(gen, key);
    return (int64_t)sleet_line_next(line, line->word, line->shape, (uint64_t)sleet_boot_ns());
}

RIG_TEST(a_stream_that_was_quiet_for_a_minute_takes_the_quick_path)
{
    static const char *const variants[] = {"streams=3", "order=strict", "streams=3 tick=1s",
                                           "streams=3 layout=sonyflake"};
    fake_time_detach(0);
    for (size_t i = 0; i < COUNT(variants); i++) {
        sleet *gen = rig_open("machine=9 registry=none %s" STEPPED, variants[i]);
        int64_t tick_ms = sleet_layout_describe(sleet_layout_of(gen))->tick_ms;
        sleet_parts first = rig_parts(gen, stream_next(gen, 2));
        rig_run(gen, 60 * SECOND);
        for (int step = 0; step < 300; step++, rig_run(gen, 7 * MS + 1234)) {
            sleet_parts parts = rig_parts(gen, peek(gen, 2));
            assert_in_range(rig_wall_ms() - parts.unix_ms, 0, tick_ms - 1);
            assert_true(parts.machine == 9 && parts.sequence == first.sequence);
        }
        int64_t foreseen = peek(gen, 2);
        assert_int_equal(stream_next(gen, 2), foreseen);
        sleet_close(gen);
    }
}

/* A busy machine may hold a round up, so one quick call is enough. */
RIG_TEST(the_inline_path_mints_the_present_time_by_the_counter)
{
    sleet *gen = rig_open("machine=9 window=1h");
    if (strcmp(rig_describe(gen).clock, "tsc") != 0) {
        sleet_close(gen);
        skip();
    }
    sleet_stream *stream = sleet_stream_for(gen, 0);
    int64_t id = 0, before_ms = 0;
    stream_next(gen, 0);
    test_sleep_ms(500); /* so the scale is the keeper's */
    rig_await((before_ms = rig_wall_ms(), id = sleet_stream_next_quick(stream)));
    assert_in_range(rig_parts(gen, id).unix_ms, before_ms - 1, rig_wall_ms() + 1);
    sleet_close(gen);
}

RIG_TEST(the_inline_path_leaves_any_other_clock_to_the_library)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    sleet_stream *stream = sleet_stream_for(gen, 0);
    stream_next(gen, 0);
    assert_int_equal(sleet_line_load(&stream->shape) >> 8 & 255, SLEET_LINE_FORMAT_KERNEL);
    assert_int_equal(sleet_stream_next_quick(stream), 0);
    sleet_close(gen);
}

/* Programs that are already built, and the Go module, know the line by these numbers. */
static void sign(uint64_t *line)
{
    static const size_t order[] = {3, 4, 5, 2, 6, 1};
    line[7] = 0;
    for (size_t i = 0; i < COUNT(order); i++)
        line[7] = (line[7] << 19 | line[7] >> 45) + line[order[i]];
}

RIG_TEST(the_lines_format_never_changes)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip();
#endif
    /* Tick 5 for ever, in blocks of four IDs, of which this stream's starts at sequence 8. */
    const uint64_t whole[8] = {4 << 22, 7 << 22 | 8, 5, 0, UINT64_MAX, 0, 3 << 16 | 1 << 8 | 22};
    _Alignas(64) uint64_t line[8];
    sleet_stream *stream = (sleet_stream *)line;
    sign(memcpy(line, whole, sizeof line));
    for (int sequence = 8; sequence < 12; sequence++)
        assert_int_equal(sleet_stream_next_quick(stream), 5 << 22 | sequence);
    assert_int_equal(sleet_stream_next_quick(stream), 0);

    for (size_t word = 1; word < 8; word++) { /* as when it is read while it is renewed */
        sign(memcpy(line, whole, sizeof line));
        line[word] ^= 1;
        assert_int_equal(sleet_stream_next_quick(stream), 0);
    }
    /* Past the mark, past the span, another format, a seal, and a word that a fork has zeroed. */
    static const struct {
        size_t word;
        uint64_t value;
    } refused[] = {{2, 8}, {4, 0}, {6, 3 << 16 | 3 << 8 | 22}, {0, SLEET_WORD_SEALED}, {0, 0}};
    for (size_t i = 0; i < COUNT(refused); i++) {
        memcpy(line, whole, sizeof line);
        line[refused[i].word] = refused[i].value;
        sign(line);
        assert_int_equal(sleet_stream_next_quick(stream), 0);
    }
}

RIG_TEST(stream_0_has_the_lowest_spare_for_its_own)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    sleet_description about = rig_describe(gen);
    stream_next(gen, 0);
    for (int round = 0; round < 3; round++) {
        rig_run(gen, 150 * MS);
        while (sleet_try_next(gen) > 0)
            continue;
        int64_t foreseen = peek(gen, 0);
        assert_int_equal(rig_parts(gen, foreseen).sequence, about.lanes * about.block);
        assert_int_equal(stream_next(gen, 0), foreseen);
    }
    sleet_close(gen);
}

RIG_TEST(a_stream_takes_a_time_or_an_id_from_its_caller)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    sleet_stream *stream = sleet_stream_for(gen, 0);
    int64_t first = stream_next(gen, 0), first_ns = sleet_wall_ns(), tick = 1 << 22;
    rig_run(gen, 50 * MS);
    assert_int_equal(sleet_stream_next_at(gen, stream, first_ns + 7 * MS), first + 7 * tick);
    assert_int_equal(sleet_stream_next_at(gen, stream, 0), first + 7 * tick + 1);
    assert_int_equal(sleet_stream_next_at(gen, stream, first_ns + 60 * MS), first + 60 * tick);
    assert_int_equal(sleet_stream_next_after(gen, stream, first + 70 * tick - 1),
                     first + 70 * tick);
    assert_int_equal(rig_parts(gen, first + 70 * tick).unix_ms, rig_wall_ms()); /* it has waited */
    assert_int_equal(sleet_stream_next_at(gen, stream, first_ns + HOUR), SLEET_ECLOCK);
    assert_int_equal(sleet_stream_next_after(gen, stream, INT64_MAX), SLEET_ECLOCK);
    assert_int_equal(sleet_stream_next_at(gen, stream, -1), SLEET_EINVAL);
    assert_int_equal(sleet_stream_next_after(gen, stream, -1), SLEET_EINVAL);
    sleet_close(gen);
}

RIG_TEST(no_stream_gets_a_scale_until_it_is_above_the_floor)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 streams=2" STEPPED);
    stream_next(gen, 0);
    rig_run(gen, 200 * MS);
    assert_true(peek(gen, 0) && !peek(gen, 1));

    /* The next claim's floor is the mark of this one, which lies ahead. */
    int64_t floor_ms = rig_node(9).mark_ms;
    test_remove(rig_registry());
    while (rig_stats(gen).claims == 1 && rig_wall_ms() < floor_ms)
        rig_run(gen, 10 * MS);
    assert_true(rig_wall_ms() < floor_ms - 500);
    for (; rig_wall_ms() <= floor_ms; rig_run(gen, 10 * MS))
        assert_true(stream_try(gen, 0) < 0 && stream_try(gen, 1) < 0);
    rig_run(gen, 4 * SECOND);
    assert_int_equal(peek(gen, 0), 0);
    assert_true(stream_next(gen, 0) < peek(gen, 0));
    sleet_close(gen);
}

RIG_TEST(the_fence_holds_for_streams)
{
    fake_time_detach(0);
    for (int streams = 1; streams <= 2; streams++) {
        sleet *gen = rig_open("machine=9 window=100ms streams=%d" STEPPED, streams);
        rig_run(gen, 30 * MS);
        int64_t mark_ms = rig_node(9).mark_ms;
        for (; rig_wall_ms() <= mark_ms; fake_time_pass(MS))
            assert_int_equal(rig_parts(gen, stream_next(gen, 0)).unix_ms, rig_wall_ms());
        assert_int_equal(stream_try(gen, 0), SLEET_EAGAIN);
        assert_int_equal(sleet_stream_next(gen, sleet_stream_for(gen, 0)), SLEET_ELEASE);
        rig_run(gen, 30 * MS);
        stream_next(gen, 0);
        sleet_close(gen);
    }
}

RIG_TEST(max_skew_stalls_streams_at_once)
{
    fake_time_detach(0);
    for (int streams = 1; streams <= 2; streams++) {
        sleet *gen = rig_open("machine=9 max_skew=10ms streams=%d" STEPPED, streams);
        int64_t last = stream_next(gen, 0);
        fake_time_step_wall(-SECOND);
        rig_run(gen, 0);
        assert_int_equal(rig_stats(gen).stalled, 1);
        assert_int_equal(stream_try(gen, 0), SLEET_ECLOCK);
        rig_run(gen, 1200 * MS);
        assert_true(stream_next(gen, 0) > last);
        sleet_close(gen);
    }
}

RIG_TEST(a_stream_follows_steps_of_the_clock)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    stream_next(gen, 0);
    fake_time_step_wall(60 * SECOND);
    rig_run(gen, 100 * MS);
    int64_t last = stream_next(gen, 0);
    assert_int_equal(rig_parts(gen, last).unix_ms, rig_wall_ms());

    fake_time_step_wall(-50 * MS);
    for (int ms = 0; ms < 1000; ms++) {
        rig_run(gen, MS);
        int64_t id = stream_next(gen, 0);
        assert_true(id > last);
        assert_int_equal(rig_parts(gen, id).unix_ms, rig_parts(gen, rig_next(gen)).unix_ms);
        last = id;
    }
    assert_int_equal(rig_parts(gen, peek(gen, 0)).unix_ms, rig_wall_ms());
    sleet_close(gen);
}
