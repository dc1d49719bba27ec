/* clock=manual: a generator that is a pure function of its calls. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

#define T0 INT64_C(1700000000000000000)

static int64_t make_call(sleet *gen, const char *name, int64_t argument)
{
    static int64_t ids[5000];
    if (strcmp(name, "batch") == 0) {
        assert_int_equal(sleet_next_batch(gen, ids, (size_t)argument), argument);
        return ids[argument - 1];
    }
    return strcmp(name, "set") == 0     ? sleet_set_time(gen, argument)
           : strcmp(name, "at") == 0    ? sleet_next_at(gen, argument)
           : strcmp(name, "after") == 0 ? sleet_next_after(gen, argument)
                                        : sleet_next(gen);
}

static void replay_the_sample(void)
{
    FILE *sample = fopen(SAMPLES "/manual-1", "r");
    assert_non_null(sample);
    sleet *gen = NULL;
    int calls = 0;
    for (char line[256]; fgets(line, sizeof line, sample);) {
        char *rest = line + strcspn(line, " ");
        *rest++ = '\0';
        if (strcmp(line, "open") == 0) {
            sleet_close(gen);
            gen = rig_open("clock=manual %s", rest);
        } else if (*line != '#') {
            int64_t argument = strtoll(rest, &rest, 10);
            assert_int_equal(make_call(gen, line, argument), strtoll(rest, NULL, 10));
            calls++;
        }
    }
    assert_int_equal(calls, 45);
    sleet_close(gen);
    assert_int_equal(fclose(sample), 0);
}

static void fail_on_reading(void)
{
    fail_msg("the system's clock was read");
}

RIG_TEST(the_stored_sample_comes_out_on_any_host)
{
    fake_time_hook = fail_on_reading;
    replay_the_sample();
    setenv("HWLOC_SYNTHETIC", "package:4 core:48 pu:2", 1);
    setenv("SLEET_REGISTRY", "etcd://", 1);
    replay_the_sample();
    fake_time_hook = NULL;
    assert_int_equal(fake_time_slept_ns(), 0);
    assert_int_equal(access(rig_registry(), F_OK), -1);
}

RIG_TEST(it_has_no_time_until_it_is_given_one)
{
    sleet *gen = rig_open("clock=manual machine=1 keeper=manual");
    int64_t id;
    assert_int_equal(sleet_next(gen), SLEET_ECLOCK);
    assert_int_equal(sleet_try_next(gen), SLEET_ECLOCK);
    assert_int_equal(sleet_next_after(gen, 5), SLEET_ECLOCK);
    assert_int_equal(sleet_next_batch(gen, &id, 1), SLEET_ECLOCK);
    assert_int_equal(sleet_next_at(gen, T0 / SECOND), SLEET_ECLOCK); /* seconds: before the epoch */
    assert_int_equal(sleet_set_time(gen, T0 / SECOND), SLEET_EINVAL);
    assert_int_equal(sleet_set_time(gen, INT64_MAX), SLEET_EEXHAUSTED);
    assert_int_equal(sleet_warm(gen), 0);
    assert_true(sleet_maintain(gen) > 0);

    assert_int_equal(sleet_set_time(gen, T0), 0);
    assert_int_equal(sleet_set_time(gen, T0 - HOUR), 0);
    assert_int_equal(sleet_next_at(gen, INT64_MAX), SLEET_EEXHAUSTED);
    assert_int_equal(rig_parts(gen, rig_next(gen)).unix_ms, T0 / MS);
    assert_int_equal(rig_stats(gen).remaining_ms,
                     sleet_layout_describe(sleet_layout_of(gen))->end_ms - T0 / MS);
    assert_string_equal(rig_describe(gen).clock, "manual");
    assert_string_equal(rig_describe(gen).order, "strict");
    sleet_close(gen);
}

RIG_TEST(it_runs_from_the_epoch_to_the_last_id)
{
    sleet *gen = rig_open("clock=manual layout=time:2,sequence:1 epoch=2200-01-01");
    assert_int_equal(
        sleet_set_time(gen, sleet_layout_describe(sleet_layout_of(gen))->epoch_ms * MS), 0);
    for (int64_t id = 1; id < 8; id++)
        assert_int_equal(sleet_next(gen), id);
    assert_int_equal(sleet_next(gen), SLEET_EEXHAUSTED);
    sleet_close(gen);
}

RIG_TEST(it_refuses_what_would_need_a_claim)
{
    assert_contains(rig_refused(SLEET_EINVAL, "clock=manual machine=auto"), "machine=auto");
    assert_contains(rig_refused(SLEET_EINVAL, "clock=manual machine=1 datacenter=auto"),
                    "datacenter=auto");
    assert_contains(rig_refused(SLEET_EINVAL, "clock=manual machine=1 share=host"),
                    "cannot have share");
    assert_contains(rig_refused(SLEET_EINVAL, "clock=manual machine=1 registry=local"),
                    "any registry but none");
    assert_contains(rig_refused(SLEET_EINVAL, "clock=manual"), "machine must be given");
    sleet *gen = rig_open("machine=1");
    assert_int_equal(sleet_set_time(gen, T0), SLEET_EINVAL);
    sleet_close(gen);
}

enum { THREADS = 4, EACH = 50000 };
static int64_t ids[THREADS * EACH];
static sleet *shared_gen;

static void *mint_a_share(void *part)
{
    for (int64_t i = 0; i < EACH; i++)
        ((int64_t *)part)[i] = sleet_next_at(shared_gen, T0 + i * 100);
    return NULL;
}

RIG_TEST(threads_get_unique_ids)
{
    shared_gen = rig_open("clock=manual machine=1 registry=none");
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mint_a_share, ids + i * EACH), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    rig_assert_unique(ids, COUNT(ids));
    sleet_close(shared_gen);
}
