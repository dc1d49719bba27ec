/* sleet_shutdown, which may overlap any call. */
#include <dirent.h>
#include <pthread.h>

#include "streams_rig.h"

static void assert_all_calls_fail(sleet *gen)
{
    int64_t ids[MIXED_MAX];
    sleet_statistics statistics;
    sleet_description description;
    for (uint64_t kind = 0; kind < 5; kind++)
        assert_int_equal(mint_mixed(gen, sleet_stream_for(gen, 0), kind, ids), SLEET_ECLOSED);
    const int64_t results[] = {
        sleet_next(gen),
        sleet_try_next(gen),
        sleet_next_batch(gen, ids, 2),
        sleet_next_after(gen, 1),
        sleet_next_at(gen, 1),
        sleet_warm(gen),
        sleet_maintain(gen),
        sleet_check_time(gen, 1, NULL),
        sleet_stats(gen, &statistics, sizeof statistics),
        sleet_describe(gen, &description, sizeof description),
        sleet_metrics(gen, NULL, 0),
    };
    for (size_t i = 0; i < COUNT(results); i++)
        assert_int_equal(results[i], SLEET_ECLOSED);
}

/* Time stands, so each quick path would still hold. */
RIG_TEST(every_later_call_fails)
{
    fake_time_detach(0);
    static const char *const variants[] = {"", "streams=2", "order=strict", "registry=none",
                                           "clock=manual"};
    for (size_t i = 0; i < COUNT(variants); i++) {
        sleet *gen = rig_open(STEPPED "machine=%zu %s", i, variants[i]);
        sleet_set_time(gen, sleet_wall_ns());
        rig_next(gen);
        rig_next(gen);
        stream_next(gen, 0);
        sleet_shutdown(gen);
        assert_all_calls_fail(gen);
        sleet_shutdown(gen);
        sleet_close(gen);
    }
    sleet_shutdown(NULL);
    sleet *planned = sleet_inspect("", NULL);
    sleet_shutdown(planned);
    sleet_close(planned);
    assert_contains(sleet_strerror(SLEET_ECLOSED), "shut down");
}

static void fail_in_child(void *gen)
{
    assert_all_calls_fail(gen);
}

SHARE_TEST(a_member_stops_and_the_others_go_on)
{
    fake_time_detach(0);
    static const char *const variants[] = {STEPPED, "machine=10 streams=2" STEPPED};
    for (size_t i = 0; i < COUNT(variants); i++) {
        sleet *leaving = share_open(variants[i]), *staying = share_open(variants[i]);
        int64_t machine = rig_describe(staying).machine;
        rig_next(leaving);
        rig_next(leaving);
        int64_t id = stream_next(leaving, 0);
        sleet_shutdown(leaving);
        assert_all_calls_fail(leaving);
        assert_int_equal(stream_next(staying, 0), id + 1);

        rig_run(staying, 5 * SECOND);
        rig_next(staying);
        stream_next(staying, 0);
        assert_all_calls_fail(leaving);
        test_join(test_fork(fail_in_child, leaving));
        sleet_shutdown(staying);
        assert_int_equal(rig_node(machine).state, SLEET_NODE_FREE);

        /* Neither is a member now, so the segment can give way to one with other options. */
        sleet_close(
            rig_open("machine=%d share=%s streams=7" STEPPED, (int)machine, share_directory));
        sleet_close(leaving);
        sleet_close(staying);
    }
}

RIG_TEST(the_mark_is_lowered_to_the_last_id)
{
    fake_time_detach(0);
    static const char *const variants[] = {"", "streams=2", "order=strict"};
    for (size_t i = 0; i < 2 * COUNT(variants); i++) {
        sleet *gen = rig_open("machine=9 %s" STEPPED, variants[i / 2]);
        bool uses_lanes = i % 2;
        assert_int_equal(sleet_warm(gen), 0);
        int64_t id = stream_next(gen, 1);
        rig_run(gen, 20 * MS);
        int64_t last_ms = rig_parts(gen, uses_lanes ? rig_next(gen) : id).unix_ms;
        sleet_shutdown(gen);
        assert_int_equal(rig_node(9).state, SLEET_NODE_FREE);
        assert_int_equal(rig_node(9).mark_ms, last_ms);
        sleet_close(gen);
        assert_int_equal(rig_node(9).mark_ms, last_ms);
    }
}

static sleet *overtaken;
static int readings_left;

static void shut_down_later(void)
{
    if (readings_left-- > 0)
        fake_time_hook = shut_down_later;
    else
        sleet_shutdown(overtaken);
}

/* The shutdown comes after each of the call's readings of the clock in turn: on a word's first use
 * and on its quick path, which has loaded the word by then. */
RIG_TEST(a_call_that_is_overtaken_gets_no_id_above_the_mark)
{
    fake_time_detach(0);
    static const char *const variants[] = {"", "streams=1", "order=strict"};
    for (size_t turn = 0; turn < 8 * COUNT(variants); turn++) {
        bool on_stream = turn & 1, is_warm = turn & 2;
        sleet *gen = overtaken = rig_open("machine=9 %s" STEPPED, variants[turn / 8]);
        for (int i = 0; i < 2 * is_warm; i++)
            assert_true((on_stream ? stream_try(gen, 0) : sleet_next(gen)) > 0);
        fake_time_pass(20 * MS);
        readings_left = turn & 4 ? 1 : 0;
        fake_time_hook = shut_down_later;
        int64_t id = on_stream ? stream_try(gen, 0) : sleet_try_next(gen);
        fake_time_hook = NULL;
        sleet_shutdown(gen);
        if (id != SLEET_ECLOSED)
            assert_true(rig_parts(gen, id).unix_ms <= rig_node(9).mark_ms);
        sleet_close(gen);
    }
}

RIG_TEST(a_waiting_call_ends)
{
    fake_time_detach(0);
    overtaken = rig_open("machine=9 timeout=1h" STEPPED);
    int64_t start_ns = sleet_wall_ns();
    readings_left = 20;
    fake_time_hook = shut_down_later;
    assert_int_equal(sleet_next_at(overtaken, start_ns + 600 * SECOND), SLEET_ECLOSED);
    assert_in_range(sleet_wall_ns() - start_ns, MS, SECOND);
    sleet_close(overtaken);
}

static size_t count_entries(const char *path)
{
    size_t count = 0;
    DIR *directory = opendir(path);
    while (directory && readdir(directory))
        count++;
    assert_true(directory && closedir(directory) == 0);
    return count;
}

RIG_TEST(it_no_longer_counts_as_open)
{
    enum { MANY = SLEET_GENERATORS_MAX + 8 };
    sleet *gens[MANY];
    sleet_close(rig_open("machine=9")); /* a sanitizer may start a thread with our first */
    test_sleep_ms(20);
    size_t descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    int64_t last = 0;
    for (size_t i = 0; i < MANY; i++) {
        gens[i] = rig_open("machine=9 window=1h open_timeout=1m");
        assert_true(rig_next(gens[i]) > last);
        last = stream_next(gens[i], 0);
        sleet_shutdown(gens[i]);
    }
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    rig_await(count_entries("/proc/self/task") <= threads);

    /* Closing them must not free the threads' caches that another generator has by now. */
    sleet *first = rig_open("machine=1");
    for (size_t i = 0; i < MANY; i++)
        sleet_close(gens[i]);
    sleet *second = rig_open("machine=2");
    assert_int_not_equal(first->minter.cache_index, second->minter.cache_index);
    sleet_close(first);
    sleet_close(second);
}

static void *race_until_refused(void *context)
{
    racer *own = context;
    race(own);
    int64_t ids[MIXED_MAX];
    for (uint64_t kind = 0; !own->error; kind++) { /* its list is full */
        int64_t got = mint_mixed(own->gen, sleet_stream_for(own->gen, 0), kind, ids);
        own->error = got < 0 && got != SLEET_EAGAIN ? got : 0;
    }
    return NULL;
}

static void *look_and_keep(void *gen)
{
    char text[8192];
    while (sleet_metrics(gen, text, sizeof text) > 0 && sleet_maintain(gen) != SLEET_ECLOSED &&
           sleet_warm(gen) == 0)
        continue;
    return NULL;
}

static void *shut_down_too(void *gen)
{
    sleet_shutdown(gen);
    return NULL;
}

SHARE_TEST(threads_that_mint_meanwhile_get_an_error)
{
    static const char *const variants[] = {"streams=2", "", "streams=2 keeper=manual",
                                           "order=strict"};
    enum { RACERS = 2 };
    static racer racers[RACERS];
    for (size_t turn = 0; turn < 4 * COUNT(variants); turn++) {
        sleet *gen = rig_open("machine=%zu window=1h share=%s %s", turn,
                              turn % 2 ? share_directory : "off", variants[turn / 4]);
        _Atomic int64_t highest[RACE_STREAMS] = {0};
        pthread_t threads[RACERS + 2];
        for (size_t t = 0; t < RACERS; t++) {
            racers[t] = (racer){gen, highest, .seed = turn * RACERS + t};
            assert_int_equal(pthread_create(&threads[t], NULL, race_until_refused, &racers[t]), 0);
        }
        assert_int_equal(pthread_create(&threads[RACERS], NULL, look_and_keep, gen), 0);
        rig_await(highest[0] && highest[1]);
        assert_int_equal(pthread_create(&threads[RACERS + 1], NULL, shut_down_too, gen), 0);
        sleet_shutdown(gen);
        sleet_node node = rig_node((int64_t)turn);
        assert_int_equal(node.state, SLEET_NODE_FREE);
        assert_all_calls_fail(gen);
        for (size_t t = 0; t < COUNT(threads); t++)
            pthread_join(threads[t], NULL);

        judge_race(racers, RACERS, SLEET_ECLOSED);
        for (size_t t = 0; t < RACERS; t++)
            for (size_t i = 0; i < racers[t].count; i++)
                assert_true(rig_parts(gen, racers[t].ids[i]).unix_ms <= node.mark_ms);
        sleet_close(gen);
    }
}
