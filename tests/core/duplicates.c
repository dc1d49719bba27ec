/* Restarts, twins, crashes and a registry that goes away. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "rig.h"

static void reopen(const char *options, int times)
{
    fake_time_detach(20); /* each close and the next open fall in one millisecond */
    int64_t last = 0;
    for (int i = 0; i < times; i++) {
        sleet *gen = rig_open(STEPPED "%s", options);
        int64_t id = sleet_try_next(gen);
        assert_true(id > last);
        assert_int_equal(rig_parts(gen, id).machine, 0);
        last = id;
        sleet_close(gen);
    }
    assert_true(fake_time_slept_ns() < times * 2 * MS); /* none waited out a window */
}

RIG_TEST(ids_rise_across_quick_restarts)
{
    reopen("machine=0", 1000);
}

RIG_TEST(restarts_use_up_no_machine_ids)
{
    reopen("machine=auto", 1100);
}

RIG_TEST(ids_rise_across_restarts_with_no_registry)
{
    reopen("machine=0 registry=none", 100);
}

typedef struct {
    const char *options;
    _Atomic int64_t id;
    atomic_bool *go;
} holder;

static void hold(void *context)
{
    holder *self = context;
    rig_await(!self->go || *self->go);
    sleet *gen = rig_open("%s", self->options);
    for (;; test_sleep_ms(1))
        self->id = rig_next(gen);
}

RIG_TEST(a_twin_is_refused_and_told_the_holder)
{
    char pid[32];
    sleet *gen = rig_open("machine=4 machines=2 label='gateway a'");
    snprintf(pid, sizeof pid, "pid %d ", (int)getpid());
    assert_contains(rig_refused(SLEET_EBUSY, "machine=4"), pid);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=2 machines=4"), "gateway a");
    assert_contains(rig_refused(SLEET_EBUSY, "machine=5"), "machine=5");
    sleet_close(rig_open("machine=2 machines=2")); /* the refused claim kept nothing */
    sleet_close(gen);

    holder *other = test_shared_memory(sizeof *other);
    other->options = "machine=4";
    pid_t child = test_fork(hold, other);
    rig_await(other->id);
    snprintf(pid, sizeof pid, "pid %d ", (int)child);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=4"), pid);
    rig_kill(child);
}

/* Returns the last ID of a holder that was killed. */
static int64_t crash(const char *options)
{
    holder *other = test_shared_memory(sizeof *other);
    other->options = options;
    pid_t child = test_fork(hold, other);
    rig_await(other->id);
    rig_kill(child);
    return other->id;
}

RIG_TEST(a_restart_after_a_kill_waits_for_the_mark)
{
    int64_t last = crash("machine=1"), mark_ms = rig_node(1).mark_ms;
    assert_int_equal(rig_node(1).state, SLEET_NODE_FREE);
    fake_time_detach(20);
    fake_time_step_wall((mark_ms - 3000) * MS - sleet_wall_ns()); /* a second behind */
    sleet *gen = rig_open("machine=1" STEPPED);
    int64_t id = sleet_try_next(gen);
    assert_true(id > last);
    assert_int_equal(rig_parts(gen, id).unix_ms, mark_ms + 1);
    sleet_close(gen);
}

RIG_TEST(a_crashs_mark_is_never_lowered)
{
    crash("machine=0 window=1m");
    int64_t mark_ms = rig_node(0).mark_ms;
    fake_time_detach(20);
    rig_refused(SLEET_ECLOCK, "machine=0" STEPPED);
    assert_int_equal(rig_node(0).mark_ms, mark_ms);

    sleet *gen = rig_open("machine=auto" STEPPED); /* prefers a mark that has passed */
    assert_int_equal(rig_describe(gen).machine, 1);
    sleet_close(gen);

    sleet_close(rig_open("machine=0 open_timeout=2m" STEPPED));
    assert_int_equal(rig_node(0).mark_ms, mark_ms);
}

RIG_TEST(a_clean_close_lowers_the_mark_to_the_last_id)
{
    sleet *gen = rig_open("machine=1 machines=2");
    int64_t last_ms = rig_parts(gen, rig_next(gen)).unix_ms;
    assert_true(rig_node(2).mark_ms > last_ms);
    sleet_close(gen);
    assert_int_equal(rig_node(1).mark_ms, last_ms);
    assert_int_equal(rig_node(2).mark_ms, last_ms);
}

RIG_TEST(thirty_two_claim_auto_at_once)
{
    enum { MACHINES = 32 };
    holder *holders = test_shared_memory(MACHINES * sizeof *holders);
    atomic_bool *go = test_shared_memory(sizeof *go);
    pid_t children[MACHINES];
    for (int i = 0; i < MACHINES; i++) {
        holders[i] = (holder){.options = "machine=auto timeout=60s", .go = go};
        children[i] = test_fork(hold, &holders[i]);
    }
    *go = true;
    uint64_t seen = 0;
    for (int i = 0; i < MACHINES; i++) {
        rig_await(holders[i].id);
        seen |= UINT64_C(1) << (holders[i].id >> 12 & 31);
    }
    assert_int_equal(seen, UINT32_MAX);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=auto"), "no machine ID is free");
    sleet *gen = rig_open("machine=auto datacenter=auto");
    assert_int_equal(rig_describe(gen).datacenter, 1);
    sleet_close(gen);
    for (int i = 0; i < MACHINES; i++)
        rig_kill(children[i]);
}

RIG_TEST(a_deleted_registry_is_claimed_again)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1" STEPPED);
    int64_t last = rig_next(gen);
    test_remove(rig_registry());
    rig_run(gen, 3 * SECOND);
    assert_true(rig_next(gen) > last);
    assert_int_equal(rig_stats(gen).claims, 2);
    assert_contains(rig_stats(gen).last_error, "removed or replaced");
    rig_refused(SLEET_EBUSY, "machine=1" STEPPED);
    sleet_close(gen);
}

RIG_TEST(a_twin_in_a_replaced_registry_stops_the_first)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1" STEPPED);
    char moved[300];
    snprintf(moved, sizeof moved, "%s.old", rig_registry());
    assert_int_equal(rename(rig_registry(), moved), 0);
    sleet *twin = rig_open("machine=1 window=1m" STEPPED);
    rig_run(gen, 600 * MS);
    assert_int_equal(sleet_try_next(gen), SLEET_ELEASE);
    assert_contains(rig_stats(gen).last_error, "held by");

    /* The twin's clock is ahead. Its mark becomes the first one's floor. */
    fake_time_step_wall(10 * SECOND);
    rig_run(twin, 0);
    int64_t theirs = rig_next(twin);
    sleet_close(twin);
    fake_time_step_wall(-10 * SECOND);
    rig_run(gen, 9 * SECOND);
    assert_int_equal(sleet_try_next(gen), SLEET_EAGAIN);
    rig_run(gen, 1100 * MS);
    assert_true(rig_next(gen) > theirs);
    sleet_close(gen);
}

RIG_TEST(auto_moves_on_when_its_machine_id_is_taken)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=auto" STEPPED);
    int64_t last = rig_next(gen);
    test_remove(rig_registry());
    sleet *other = rig_open("machine=0" STEPPED);
    rig_run(gen, 3 * SECOND);
    int64_t id = rig_next(gen);
    assert_true(id > last);
    assert_int_equal(rig_parts(gen, id).machine, 1);
    assert_int_equal(rig_describe(gen).machine, 1);
    sleet_close(other);
    sleet_close(gen);
}

RIG_TEST(another_layout_is_refused_naming_both)
{
    sleet_close(rig_open("machine=1"));
    const char *message = rig_refused(SLEET_EINVAL, "machine=2 epoch=1420070400000");
    assert_contains(message, "epoch=1288834974657");
    assert_contains(message, "epoch=1420070400000");
    message = rig_refused(SLEET_EINVAL, "machine=2 layout=time:41,machine:10,sequence:12");
    assert_contains(message, "time:41,datacenter:5,machine:5,sequence:12");
    assert_contains(message, "time:41,machine:10,sequence:12");
    assert_contains(rig_refused(SLEET_EINVAL, "machine=2 tick=2ms"), "tick=2ms");
    sleet_close(rig_open("machine=2 layout=time:41,site:5,host:5,sequence:12"));
}

RIG_TEST(a_reserved_machine_id_is_handed_to_nobody)
{
    sleet_registry *registry = sleet_registry_open("label=legacy", NULL);
    assert_int_equal(sleet_registry_reserve(registry, 0, 0, NULL), 0);
    assert_int_equal(sleet_registry_reserve(registry, 0, 32, NULL), SLEET_EINVAL);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=0"), "reserved by");
    sleet *gen = rig_open("machine=auto");
    assert_int_equal(rig_describe(gen).machine, 1);
    assert_int_equal(sleet_registry_reserve(registry, 0, 1, NULL), SLEET_EBUSY);
    sleet_close(gen);

    int64_t freed_ms = rig_wall_ms();
    assert_int_equal(sleet_registry_unreserve(registry, 0, 0, NULL), 0);
    fake_time_step_wall(-HOUR);
    assert_int_equal(sleet_registry_unreserve(registry, 0, 0, NULL), 0);
    assert_true(rig_node(0).mark_ms >= freed_ms);
    assert_int_equal(rig_node(0).state, SLEET_NODE_FREE);
    sleet_registry_close(registry);
}
