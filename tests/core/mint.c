/* Minting on real clocks and real threads. */
#include <pthread.h>
#include <stdio.h>

#include "api/generator.h"
#include "rig.h"

RIG_TEST(ids_carry_their_fields_and_the_time)
{
    sleet *gen = rig_open("datacenter=3 machine=9");
    int64_t last = 0;
    for (int i = 0; i < 5; i++) {
        int64_t before_ms = rig_wall_ms(), id = rig_next(gen);
        assert_true(id > last);
        assert_int_equal(id >> 17 & 31, 3);
        assert_int_equal(id >> 12 & 31, 9);
        assert_in_range((id >> 22) + 1288834974657, before_ms - 1, rig_wall_ms() + 1);
        last = id;
    }
    sleet_close(gen);
}

RIG_TEST(a_strict_id_alone_in_its_tick_has_sequence_0)
{
    sleet *gen = rig_open("machine=9 order=strict");
    for (int i = 0; i < 10; i++, test_sleep_ms(2))
        assert_int_equal(rig_next(gen) & 4095, 0);
    sleet_close(gen);
}

enum { THREADS = 5, EACH = 20000 };
static int64_t minted[THREADS][EACH];
static _Atomic int64_t highest_returned;

typedef struct {
    sleet *gen;
    int index;
    bool strict;
    const char *fault;
} worker;

/* Thread 0 is pinned, 1 keeps moving, 2 takes batches, 3 never waits, 4 is left alone. */
static int64_t mint_some(const worker *self, int64_t *ids, size_t done)
{
    if (self->index == 0 ? done == 0 : self->index == 1 && done % 500 == 0)
        sleet_pin(self->gen, (unsigned)rig_cpu(rig_cpu(1) >= 0 && done % 1000));
    if (self->index == 2)
        return sleet_next_batch(self->gen, ids, (size_t)sleet_min(EACH - (int64_t)done, 37));
    *ids = self->index == 3 ? sleet_try_next(self->gen) : sleet_next(self->gen);
    return *ids == SLEET_EAGAIN ? 0 : sleet_min(*ids, 1);
}

static void *work(void *argument)
{
    worker *self = argument;
    int64_t *ids = minted[self->index];
    for (size_t done = 0; done < EACH && !self->fault;) {
        int64_t before = self->strict ? highest_returned : 0;
        int64_t count = mint_some(self, ids + done, done);
        if (count < 0)
            self->fault = sleet_strerror((int)count);
        for (; count > 0; count--, done++) {
            if (ids[done] <= before || (done && ids[done] <= ids[done - 1]))
                self->fault = "out of order";
            if (self->strict)
                highest_returned = ids[done];
        }
    }
    return NULL;
}

static void race(const char *options)
{
    rig_setup(NULL);
    sleet *gen = rig_open("machine=auto timeout=60s %s", options);
    sleet_description about = rig_describe(gen);
    worker workers[THREADS];
    pthread_t threads[THREADS];
    highest_returned = 0;
    int64_t start_ms = rig_wall_ms() - sleet_layout_describe(sleet_layout_of(gen))->tick_ms;
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){gen, i, strcmp(about.order, "strict") == 0, NULL};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);

    int64_t end_ms = rig_wall_ms() + 1;
    for (int i = 0; i < THREADS; i++) {
        if (workers[i].fault)
            fail_msg("%s, thread %d: %s", options, i, workers[i].fault);
        for (size_t n = 0; n < EACH; n++) {
            sleet_parts parts = rig_parts(gen, minted[i][n]);
            assert_in_range(parts.machine, about.machine, about.machine + about.machines - 1);
            assert_in_range(parts.unix_ms, start_ms, end_ms);
        }
    }
    rig_assert_unique((int64_t *)minted, (size_t)THREADS * EACH);
    sleet_close(gen);
}

RIG_TEST(threads_race_with_each_clock_and_order)
{
    race("");
    race("clock=kernel");
    race("order=strict");
    race("order=strict clock=kernel");
    char one_lane[32];
    snprintf(one_lane, sizeof one_lane, "cpus=%d", rig_cpu(0));
    race(one_lane);
}

RIG_TEST(threads_race_in_every_layout)
{
    race("layout=discord datacenter=7");
    race("layout=sonyflake machines=21");
    race("layout=sonyflake machines=21 order=strict");
    race("layout=instagram");
    race("layout=mastodon");
    race("layout=baidu epoch=2026-01-01 machines=40");
    race("layout=tsid machines=3");
    race("layout=time:41,machine:2,sequence:20");
    race("layout=time:41,machine:4,datacenter:3,sequence:8 machines=3 datacenter=5");
}

RIG_TEST(generators_in_one_process_keep_apart)
{
    sleet *gens[SLEET_GENERATORS_MAX];
    int64_t last[SLEET_GENERATORS_MAX] = {0};
    for (int i = 0; i < SLEET_GENERATORS_MAX; i++)
        gens[i] = rig_open("machine=%d", i);
    assert_contains(rig_refused(SLEET_EBUSY, "datacenter=1 machine=0"), "32 generators");
    for (int turn = 0; turn < 100 * SLEET_GENERATORS_MAX; turn++) {
        int i = turn % SLEET_GENERATORS_MAX;
        int64_t id = rig_next(gens[i]);
        assert_true(id > last[i]);
        assert_int_equal(rig_parts(gens[i], id).machine, i);
        last[i] = id;
    }
    for (int i = 0; i < SLEET_GENERATORS_MAX; i++)
        sleet_close(gens[i]);
}

RIG_TEST(a_reused_thread_cache_forgets_the_last_id)
{
    sleet *gen = rig_open("registry=none machine=1 epoch=0");
    rig_next(gen);
    sleet_close(gen);
    gen = rig_open("registry=none machine=1");
    int64_t before_ms = rig_wall_ms(), id = rig_next(gen);
    assert_in_range(rig_parts(gen, id).unix_ms, before_ms - 1, rig_wall_ms() + 1);
    sleet_close(gen);
}

RIG_TEST(the_keeper_thread_moves_the_fence)
{
    sleet *gen = rig_open("machine=1 window=40ms timeout=60s");
    int64_t first_mark_ms = rig_node(1).mark_ms;
    for (int64_t id_ms = 0; id_ms < first_mark_ms + 200; test_sleep_ms(1)) {
        id_ms = rig_parts(gen, rig_next(gen)).unix_ms;
        assert_true(id_ms <= rig_node(1).mark_ms);
    }
    assert_int_equal(sleet_maintain(gen), SLEET_EINVAL);
    sleet_close(gen);
}
