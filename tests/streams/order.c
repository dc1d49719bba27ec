/* What a caller sees of streams within one process. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "streams_rig.h"

RIG_TEST(a_stream_rises_across_threads_and_shares_no_id_with_the_lanes)
{
    static const char *const variants[] = {
        "streams=0",
        "streams=2",
        "streams=2 order=strict",
        "streams=2 clock=kernel",
        "streams=0 clock=kernel",
        "streams=1024",
        "streams=2 machines=3",
        "streams=2 machines=4 layout=time:41,sequence:12,machine:10 registry=none",
        "streams=2 clock=manual",
    };
    enum { THREADS = 3 };
    static racer racers[THREADS];
    for (size_t i = 0; i < COUNT(variants); i++) {
        sleet *gen = rig_open("machine=9 window=1h %s", variants[i]);
        sleet_set_time(gen, sleet_wall_ns());
        _Atomic int64_t highest[RACE_STREAMS] = {0};
        pthread_t threads[THREADS];
        for (size_t t = 0; t < THREADS; t++) {
            racers[t] = (racer){gen, highest, .seed = i * THREADS + t};
            assert_int_equal(pthread_create(&threads[t], NULL, race, &racers[t]), 0);
        }
        for (size_t t = 0; t < THREADS; t++)
            pthread_join(threads[t], NULL);
        judge_race(racers, THREADS, 0);
        sleet_close(gen);
    }
}

RIG_TEST(keys_are_taken_modulo_the_streams)
{
    sleet *gen = rig_open("machine=9 streams=3");
    assert_int_equal(rig_describe(gen).streams, 3);
    assert_ptr_equal(sleet_stream_for(gen, 1), sleet_stream_for(gen, 4));
    assert_ptr_equal(sleet_stream_for(gen, 0), sleet_stream_for(gen, UINT64_MAX));
    assert_ptr_not_equal(sleet_stream_for(gen, 0), sleet_stream_for(gen, 1));
    assert_ptr_not_equal(sleet_stream_for(gen, 1), sleet_stream_for(gen, 2));
    sleet_close(gen);

    static const char *const with_one[] = {"", "streams=3 order=strict", "streams=3 clock=manual",
                                           "streams=1024 layout=sonyflake registry=none"};
    for (size_t i = 0; i < COUNT(with_one); i++) {
        gen = rig_open("machine=9 %s", with_one[i]);
        assert_int_equal(rig_describe(gen).streams, i == 0);
        assert_non_null(sleet_stream_for(gen, 0));
        assert_ptr_equal(sleet_stream_for(gen, 0), sleet_stream_for(gen, 1));
        sleet_close(gen);
    }
}

RIG_TEST(the_option_takes_0_to_1024)
{
    static const char *const wrong[] = {"1025", "-1", "auto", "4.0", "''", "18446744073709551617"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_contains(rig_refused(SLEET_EINVAL, "machine=9 streams=%s", wrong[i]),
                        "expected a number from 0 to 1024");
}

static int64_t ids[3 * 4096];

RIG_TEST(each_stream_keeps_its_share_beside_a_busy_neighbour)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 streams=3" STEPPED);
    sleet_description about = rig_describe(gen);
    assert_int_equal((about.lanes + 3 + about.spares) * about.block, 4096);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);

    /* The second round starts from the scales that the first has left. */
    for (int round = 0; round < 2; round++, fake_time_pass(MS)) {
        int64_t count = sleet_stream_try_next_batch(gen, sleet_stream_for(gen, 0), ids, 4096);
        assert_int_equal(count, (1 + about.spares) * about.block);
        for (uint64_t key = 1; key < 3; key++) {
            for (int64_t i = 0; i < about.block; i++)
                ids[count++] = stream_try(gen, key);
            assert_int_equal(stream_try(gen, key), SLEET_EAGAIN);
        }
        assert_int_equal(sleet_try_next_batch(gen, ids + count, 4096), about.block);
        rig_assert_unique(ids, (size_t)(count + about.block));
    }
    assert_int_equal(rig_stats(gen).borrows, 2 * about.spares);
    sleet_close(gen);
}

RIG_TEST(a_batch_waits_for_as_many_ticks_as_it_needs)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    assert_int_equal(sleet_stream_next_batch(gen, sleet_stream_for(gen, 0), ids, COUNT(ids)),
                     COUNT(ids));
    for (size_t i = 1; i < COUNT(ids); i++)
        assert_true(ids[i] > ids[i - 1]);
    assert_int_equal(rig_parts(gen, ids[COUNT(ids) - 1]).unix_ms, rig_wall_ms());
    sleet_close(gen);
}

RIG_TEST(stream_calls_stand_apart_from_the_threads_order)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 streams=2" STEPPED);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    int64_t own = rig_next(gen);
    int64_t high = stream_next(gen, 1), low = stream_next(gen, 0);
    assert_true(own < low && low < high);
    assert_int_equal(rig_next(gen), own + 1);
    assert_int_equal(rig_stats(gen).borrows, 0);
    sleet_close(gen);
}

RIG_TEST(a_manual_clock_has_one_series_for_all_calls)
{
    sleet *gen = rig_open("machine=9 streams=4 clock=manual");
    assert_int_equal(stream_try(gen, 1), SLEET_ECLOCK);
    int64_t first = sleet_next_at(gen, 1700000000 * SECOND);
    assert_int_equal(stream_next(gen, 1), first + 1);
    assert_int_equal(sleet_stream_next_batch(gen, sleet_stream_for(gen, 2), ids, 2), 2);
    assert_int_equal(ids[1], first + 3);
    assert_int_equal(sleet_next(gen), first + 4);
    sleet_close(gen);
}

RIG_TEST(wrong_arguments_are_refused)
{
    sleet *gen = rig_open("machine=9 streams=2"), *other = rig_open("machine=10 streams=2");
    sleet *planned = sleet_inspect("streams=2", NULL);
    sleet_stream *stream = sleet_stream_for(gen, 0), *found = stream;
    assert_int_equal(rig_describe(planned).streams, 2);
    assert_null(sleet_stream_for(NULL, 0));
    assert_int_equal(sleet_stream_find(planned, 0, &found), SLEET_EINVAL);
    assert_null(found);
    assert_int_equal(sleet_stream_find(gen, 0, NULL), SLEET_EINVAL);
    stream_next(gen, 0);
    for (uint64_t kind = 0; kind < 5; kind++) {
        assert_int_equal(mint_mixed(NULL, stream, kind, ids), SLEET_EINVAL);
        assert_int_equal(mint_mixed(gen, NULL, kind, ids), SLEET_EINVAL);
        assert_int_equal(mint_mixed(planned, NULL, kind, ids), SLEET_EINVAL);
        assert_int_equal(mint_mixed(other, sleet_stream_for(gen, 1), kind, ids), SLEET_EINVAL);
    }
    assert_int_equal(sleet_stream_next_batch(gen, stream, NULL, 1), SLEET_EINVAL);
    assert_int_equal(sleet_stream_next_batch(gen, stream, NULL, 0), 0);
    sleet_close(planned);
    sleet_close(other);
    sleet_close(gen);
}

static sleet *handlers_gen;
static volatile int64_t handlers_id;

static void mint_in_handler(int signal_number)
{
    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): that it is safe is under test */
    handlers_id = sleet_stream_next(handlers_gen, sleet_stream_for(handlers_gen, 0));
}

static void interrupt(void)
{
    raise(SIGUSR1);
}

/* The handler runs between the call's reading of the word and its swap. */
RIG_TEST(a_signal_handler_may_mint_in_the_middle_of_a_call)
{
    fake_time_detach(0);
    handlers_gen = rig_open("machine=9" STEPPED);
    int64_t first = stream_next(handlers_gen, 0);
    signal(SIGUSR1, mint_in_handler);
    fake_time_hook = interrupt;
    assert_int_equal(stream_next(handlers_gen, 0), first + 2);
    assert_int_equal(handlers_id, first + 1);
    sleet_close(handlers_gen);
}

RIG_TEST(closing_leaves_the_mark_at_the_last_id_of_any_stream)
{
    fake_time_detach(0);
    for (int streams = 0; streams <= 3; streams += 3) {
        sleet *gen = rig_open("machine=9 streams=%d" STEPPED, streams);
        rig_next(gen);
        rig_run(gen, 50 * MS);
        int64_t last_ms = rig_parts(gen, stream_next(gen, 2)).unix_ms;
        rig_run(gen, 50 * MS);
        sleet_close(gen);
        assert_int_equal(rig_node(9).mark_ms, last_ms);
    }
}
