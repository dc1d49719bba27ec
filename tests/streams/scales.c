/* The scale in a stream's line: when the quick path is taken, and when it must not be. */
#include "streams_rig.h"

/* What the quick path would give now, on detached time, or 0. It changes nothing. */
static int64_t peek(sleet *gen, uint64_t key)
{
    const sleet_stream *line = sleet_stream_for(gen, key);
    return (int64_t)sleet_line_next(line, sleet_line_load, line->word, line->shape,
                                    (uint64_t)sleet_boot_ns());
}

static void a_stream_that_was_quiet_for_a_minute_takes_the_quick_path(void **state)
{
    (void)state;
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
static void the_inline_path_mints_the_present_time_by_the_counter(void **state)
{
    (void)state;
    sleet *gen = rig_open("machine=9 streams=1 window=1h");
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

static void the_inline_path_leaves_any_other_clock_to_the_library(void **state)
{
    (void)state;
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 streams=1" STEPPED);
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

static void the_lines_format_never_changes(void **state)
{
    (void)state;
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

static void the_shared_word_steps_within_its_block_but_enters_no_tick(void **state)
{
    (void)state;
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    sleet_description about = rig_describe(gen);
    for (int round = 0; round < 3; round++, rig_run(gen, 150 * MS)) {
        assert_int_equal(peek(gen, 0), 0);
        int64_t id = stream_next(gen, 0);
        assert_int_equal(rig_parts(gen, id).sequence, about.lanes * about.block); /* a spare */
        assert_int_equal(peek(gen, 0), id + 1);
    }
    sleet_close(gen);
}

static void no_stream_gets_a_scale_until_it_is_above_the_floor(void **state)
{
    (void)state;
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

static void the_fence_holds_for_streams(void **state)
{
    (void)state;
    fake_time_detach(0);
    for (int streams = 0; streams <= 1; streams++) {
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

static void max_skew_stalls_streams_at_once(void **state)
{
    (void)state;
    fake_time_detach(0);
    for (int streams = 0; streams <= 1; streams++) {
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

static void a_stream_follows_steps_of_the_clock(void **state)
{
    (void)state;
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 streams=1" STEPPED);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_stream_that_was_quiet_for_a_minute_takes_the_quick_path),
        rig_test(the_inline_path_mints_the_present_time_by_the_counter),
        rig_test(the_inline_path_leaves_any_other_clock_to_the_library),
        rig_test(the_lines_format_never_changes),
        rig_test(the_shared_word_steps_within_its_block_but_enters_no_tick),
        rig_test(no_stream_gets_a_scale_until_it_is_above_the_floor),
        rig_test(the_fence_holds_for_streams),
        rig_test(max_skew_stalls_streams_at_once),
        rig_test(a_stream_follows_steps_of_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
