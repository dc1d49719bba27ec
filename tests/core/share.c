/* Members of one segment: joining, keeping, taking over, forking and restarting. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"
#include "sanitizer.h"

enum { WORKERS = 64, EACH = 2000 };

static void mint_a_share(void *ids)
{
    sleet *gen = share_open("machine=auto open_timeout=60s timeout=60s");
    for (int64_t *id = ids; id < (int64_t *)ids + EACH; id++) {
        *id = rig_next(gen);
        assert_true(id == ids || *id > id[-1]);
    }
    sleet_close(gen);
}

SHARE_TEST(workers_that_start_at_once_share_one_machine_id)
{
    int64_t *ids = test_shared_memory(sizeof *ids * WORKERS * EACH);
    pid_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = test_fork(mint_a_share, ids + i * EACH);
    for (size_t i = 0; i < WORKERS; i++)
        test_join(workers[i]);
    /* It need not be the lowest: on a slow disk, a member may take over from one that is claiming.
     */
    for (size_t i = 0; i < (size_t)WORKERS * EACH; i++)
        assert_int_equal(ids[i] >> 12 & 1023, ids[0] >> 12 & 1023);
    rig_assert_unique(ids, (size_t)WORKERS * EACH);
}

SHARE_TEST(joining_syncs_nothing_and_loads_no_topology)
{
    fake_time_detach(20);
    sleet *first = share_open(STEPPED);
    int64_t lanes = rig_describe(first).lanes;
    fake_disk.write_errno = fake_disk.sync_errno = EROFS;
    setenv("HWLOC_SYNTHETIC", "core:300 pu:1", 1);
    sleet *second = share_open(STEPPED);
    assert_int_equal(rig_describe(second).lanes, lanes);
    assert_int_equal(sleet_lane_at(second, 0)->cpu, sleet_lane_at(first, 0)->cpu);
    assert_string_equal(rig_describe(second).share, rig_describe(first).share);
    assert_true(rig_stats(first).keeping && !rig_stats(second).keeping);
    assert_int_equal(rig_stats(second).keeper_pid, getpid());
    assert_int_equal(rig_stats(second).registry_errors, 0);
    assert_string_equal(rig_node(9).share, share_directory);

    /* The second never calls sleet_maintain. */
    fake_disk.write_errno = fake_disk.sync_errno = 0;
    rig_run(first, 5 * SECOND);
    assert_int_equal(rig_parts(second, rig_next(second)).unix_ms, rig_wall_ms());
    sleet_close(first);
    sleet_close(second);
}

SHARE_TEST(a_restart_after_a_kill_mints_at_once)
{
    int64_t last;
    rig_kill(share_start_member("window=1h", &last));
    sleet *gen = share_open("window=1h open_timeout=0");
    assert_true(sleet_try_next(gen) > last);
    assert_int_equal(rig_stats(gen).claims, 1);
    sleet_close(gen);
    assert_true(rig_node(9).mark_ms > rig_wall_ms() + 3000000); /* closing lowers nothing */
}

SHARE_TEST(ids_rise_across_reopening_on_any_cpu)
{
    fake_time_detach(0);
    int64_t last = 0;
    for (int life = 0; life < 100; life++) {
        sleet *gen = share_open(STEPPED);
        assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(rig_cpu(1) >= 0 && life % 2 == 0)), 0);
        int64_t id = rig_next(gen);
        assert_true(id > last);
        last = id;
        sleet_close(gen);
    }
}

SHARE_TEST(a_claim_in_between_costs_the_segment_its_floor)
{
    fake_time_detach(20);
    sleet *gen = share_open(STEPPED);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=9" STEPPED), "open with that share");
    int64_t early_ns = sleet_wall_ns();
    sleet_close(gen);
    gen = rig_open("machine=9" STEPPED);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=9" STEPPED), "give each share=host");
    share_refused(SLEET_EBUSY, STEPPED);
    int64_t between = rig_next(gen);
    sleet_close(gen);

    gen = share_open(STEPPED);
    assert_int_equal(rig_stats(gen).claims, 2);
    assert_true(rig_parts(gen, sleet_next_at(gen, early_ns)).unix_ms >
                rig_parts(gen, between).unix_ms);
    sleet_close(gen);
}

SHARE_TEST(after_binds_the_member_that_gives_it)
{
    fake_time_detach(20);
    sleet *first = share_open(STEPPED);
    int64_t early_ns = sleet_wall_ns(), after = rig_next(first) + (INT64_C(300) << 22);
    char more[96];
    snprintf(more, sizeof more, STEPPED "after=%lld", after + (1LL << 40));
    assert_contains(share_refused(SLEET_ECLOCK, more), "the option after");
    assert_true(sleet_try_next(first) > 0);
    snprintf(more, sizeof more, STEPPED "after=%lld", (long long)after);
    sleet *second = share_open(more);
    assert_true(sleet_next_at(second, early_ns) > after);
    sleet_close(first);
    sleet_close(second);
}

SHARE_TEST(options_that_disagree_are_named_on_both_sides)
{
    static const char *const cases[][3] = {
        {"order=strict", "order=thread", "order=strict"},
        {"window=3s", "window=2000ms", "window=3000ms"},
        {"max_skew=1s", "max_skew=off", "max_skew=1000ms"},
        {"cpus=0", "cpus=all", "cpus=0"},
    };
    fake_time_detach(20);
    sleet *gen = share_open(STEPPED);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *message = share_refused(SLEET_EINVAL, cases[i][0]);
        assert_contains(message, cases[i][1]);
        assert_contains(message, cases[i][2]);
    }
    assert_contains(share_refused(SLEET_EINVAL, "registry=none"), "share needs a registry");
    int64_t mark_ms = rig_node(9).mark_ms;
    sleet_close(gen);

    gen = share_open(STEPPED "order=strict");
    assert_true(rig_parts(gen, rig_next(gen)).unix_ms > mark_ms);
    sleet_close(gen);
}

SHARE_TEST(a_registry_is_known_by_identity_not_by_spelling)
{
    sleet *first = share_open("keeper=manual");
    char more[300];
    snprintf(more, sizeof more, "keeper=manual registry=%s/./../registry", rig_registry());
    sleet *same = share_open(more);
    snprintf(more, sizeof more, "keeper=manual registry=%s-2", rig_registry());
    sleet *other = share_open(more);
    assert_string_equal(rig_describe(first).share, rig_describe(same).share);
    assert_string_not_equal(rig_describe(first).share, rig_describe(other).share);
    sleet_close(first);
    sleet_close(same);
    sleet_close(other);
}

/* The one is stepped no more, as if stopped; the other as often as it asks for. */
SHARE_TEST(a_takeover_comes_before_the_fence)
{
    for (int64_t stop_ms = 0; stop_ms < 500; stop_ms += 70) {
        share_teardown(NULL);
        share_setup(NULL);
        fake_time_detach(20);
        sleet *stopped = share_open(STEPPED), *other = share_open(STEPPED "timeout=0");
        int64_t due_ns = sleet_maintain(other) - stop_ms * MS;
        rig_run(stopped, stop_ms * MS);
        for (int ms = 0; ms < 4000; ms++, due_ns -= MS, fake_time_pass(MS)) {
            due_ns = due_ns > 0 ? due_ns : sleet_maintain(other);
            rig_next(other);
        }
        assert_true(rig_stats(other).keeping && rig_stats(other).takeovers == 1);
        int64_t mark_ms = rig_node(9).mark_ms;
        assert_true(sleet_maintain(stopped) > 100 * MS && !rig_stats(stopped).keeping);
        sleet_close(stopped);
        assert_int_equal(rig_node(9).mark_ms, mark_ms);
        assert_int_equal(rig_node(9).state, SLEET_NODE_HELD);
        sleet_close(other);
    }
}

static void mint_for_three_windows(sleet *gen)
{
    int64_t end_ms = rig_wall_ms() + 600;
    while (rig_parts(gen, rig_next(gen)).unix_ms < end_ms)
        test_sleep_ms(1);
}

SHARE_TEST(others_go_on_when_the_keeper_is_stopped_or_killed)
{
    static const int signals[] = {SIGSTOP, SIGKILL};
    for (size_t i = 0; i < COUNT(signals); i++) {
        int64_t last;
        pid_t keeper = share_start_member("window=200ms keeper=manual", &last);
        assert_int_equal(kill(keeper, signals[i]), 0);
        sleet *gen = share_open("window=200ms timeout=60s open_timeout=60s");
        mint_for_three_windows(gen);
        assert_true(rig_stats(gen).keeping && rig_stats(gen).claims == 1);
        sleet_close(gen);
        rig_kill(keeper);
    }
}

SHARE_TEST(a_keeper_that_cannot_extend_is_replaced)
{
    fake_time_detach(20);
    sleet *failing = share_open(STEPPED), *other = share_open(STEPPED);
    for (int round = 0; round < 40; round++, fake_time_pass(100 * MS)) {
        fake_disk.write_errno = EACCES;
        assert_true(sleet_maintain(failing) >= 0);
        fake_disk.write_errno = 0;
        assert_true(sleet_maintain(other) >= 0);
        assert_true(sleet_try_next(failing) > 0);
    }
    assert_true(rig_stats(other).keeping && rig_stats(other).registry_errors > 0);
    sleet_close(failing);
    sleet_close(other);
}

static void close_descriptors_and_keep_on(void *unused)
{
    (void)unused;
    fake_time_detach(20);
    sleet *gen = share_open(STEPPED);
    for (int descriptor = 3; descriptor < 100; descriptor++)
        close(descriptor);
    sleet *idle = share_open(STEPPED); /* its lock would refuse a fresh claim */
    for (int round = 0; round < 40; round++) {
        rig_run(gen, 100 * MS);
        assert_true(sleet_try_next(idle) > 0);
    }
    assert_int_equal(rig_stats(gen).claims, 1);
}

SHARE_TEST(a_keeper_that_loses_its_descriptors_does_not_lose_the_claim)
{
    test_join(test_fork(close_descriptors_and_keep_on, NULL));
}

typedef struct {
    sleet *gen;
    int64_t last;
    _Atomic pid_t child;
    atomic_bool parent_is_gone, done;
} family;

static void outlive_the_parent(void *context)
{
    family *own = context;
    prctl(PR_SET_PDEATHSIG, 0);
    assert_int_equal(sleet_pin(own->gen, (unsigned)rig_cpu(0)), 0); /* a lower lane */
    assert_true(rig_next(own->gen) > own->last);
    own->child = getpid();
    rig_await(own->parent_is_gone);
    mint_for_three_windows(own->gen);
    rig_refused(SLEET_EBUSY, "machine=9 tick=100ms");
    assert_int_equal(rig_stats(own->gen).keeper_pid, getpid());
    sleet_close(own->gen);
}

static void open_mint_and_fork(void *context)
{
    family *own = context;
    own->gen = share_open("window=200ms timeout=60s tick=100ms");
    assert_int_equal(sleet_pin(own->gen, (unsigned)rig_cpu(rig_cpu(1) >= 0)), 0);
    own->last = rig_next(own->gen);
    test_fork(outlive_the_parent, own);
    pause();
}

SHARE_TEST(a_forked_child_goes_on_and_outlives_its_parent)
{
#ifdef SLEET_THREAD_SANITIZER
    skip(); /* it lets the child of a threaded process start no thread */
#endif
    family *own = test_shared_memory(sizeof *own);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t parent = test_fork(open_mint_and_fork, own);
    rig_await(own->child);
    rig_kill(parent);
    own->parent_is_gone = true;
    test_join(own->child);
}

static void close_unused(void *gen)
{
    sleet_close(gen);
}

SHARE_TEST(children_of_every_kind_leave_their_parent_a_member)
{
    sleet *gen = share_open("keeper=manual window=1h");
    int64_t *ids = test_shared_memory(2001 * sizeof *ids);
    ids[2000] = rig_next(gen);
    test_join(test_fork(close_unused, gen));
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* which runs no fork handlers */
    for (int i = 0; i < 1000; i++)
        ids[2 * i + (child == 0)] = sleet_next(gen);
    if (child == 0)
        syscall(SYS_exit_group, 0);
    test_join(child);
    rig_assert_unique(ids, 2001);
    assert_true(rig_stats(gen).keeping);
    share_refused(SLEET_EINVAL, "window=2s");
    rig_refused(SLEET_EBUSY, "machine=9");
    sleet_close(gen);
}
