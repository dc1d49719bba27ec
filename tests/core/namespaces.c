/* Members that see the host differently. Most of these need root, and are skipped without it. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/generator.h"
#include "rig.h"

#define MEMBER "keeper=manual window=200ms timeout=60s open_timeout=60s"
enum { EACH = 20000, NOBODY = 65534 };

static int64_t *ids;
static sleet *first;
static char cpuset[96];

/* A test that is skipped leaves its member open. */
static int tear_down(void **state)
{
    sleet_close(first);
    first = NULL;
    rmdir(cpuset);
    return share_teardown(state);
}

#define MEMBER_TEST(name) TEST_WITH(name, share_setup, tear_down)

static void mint_into(sleet *gen, int64_t *part)
{
    for (int i = 0; i < EACH; i++) {
        while ((part[i] = sleet_try_next(gen)) == SLEET_EAGAIN || part[i] == SLEET_ELEASE)
            sleet_maintain(gen);
        assert_true(part[i] > (i ? part[i - 1] : 0));
    }
}

/* Mints beside the first member, and then keeps in its place. */
static void mint_and_keep(void *more)
{
    sleet *gen = share_open(more ? more : MEMBER);
    assert_string_equal(strrchr(rig_describe(gen).share, '/'),
                        strrchr(rig_describe(first).share, '/'));
    mint_into(gen, ids + EACH);
    int64_t end_ms = rig_wall_ms() + 300;
    rig_await(sleet_maintain(gen) >= 0 && rig_stats(gen).keeping && sleet_try_next(gen) > 0 &&
              rig_wall_ms() > end_ms);
    assert_in_range(rig_wall_ms() - rig_parts(gen, rig_next(gen)).unix_ms + 1, 0, 10000);
    assert_int_equal(rig_stats(gen).claims, 1);
    sleet_close(gen);
}

static void run_beside_a_member(void (*body)(void *unused))
{
    ids = test_shared_memory(sizeof *ids * 2 * EACH);
    first = share_open(MEMBER);
    pid_t child = test_fork(body, NULL);
    mint_into(first, ids);
    test_join(child);
    rig_assert_unique(ids, (size_t)2 * EACH);
}

static void own_mounts(void)
{
    test_need(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
}

static void be_process_one(void *unused)
{
    test_need(unshare(CLONE_NEWPID) == 0);
    test_join(test_fork(mint_and_keep, unused));
}

MEMBER_TEST(a_member_in_another_pid_namespace_mints_and_keeps)
{
    run_beside_a_member(be_process_one);
}

static void see_both_under_other_paths(void *unused)
{
    (void)unused;
    own_mounts();
    assert_int_equal(mount(share_directory, "/mnt", NULL, MS_BIND, NULL), 0);
    assert_int_equal(mount(rig_registry(), "/srv", NULL, MS_BIND, NULL), 0);
    mint_and_keep(MEMBER " share=/mnt registry=/srv");

    /* And the same path may lead to another registry, which then has a segment of its own. */
    assert_int_equal(mount("none", rig_registry(), "tmpfs", 0, NULL), 0);
    assert_string_not_equal(rig_describe(share_open(MEMBER)).share, rig_describe(first).share);
}

MEMBER_TEST(a_member_in_another_mount_namespace_mints_and_keeps)
{
    run_beside_a_member(see_both_under_other_paths);
}

static void be_refused_for_the_time(void *unused)
{
    (void)unused;
    assert_contains(share_refused(SLEET_EINVAL, MEMBER), "time namespace with the offset 100.0");
    assert_int_equal(sleet_next(first), SLEET_EFORKED);
}

static void enter_time_namespaces(void *unused)
{
    const int new_time = 0x80; /* CLONE_NEWTIME, which older headers lack */
    test_need(unshare(new_time) == 0);
    test_join(test_fork(mint_and_keep, unused));
    test_need(unshare(new_time) == 0);
    int offsets = open("/proc/self/timens_offsets", O_WRONLY);
    test_need(dprintf(offsets, "boottime 100 0\n") > 0);
    test_join(test_fork(be_refused_for_the_time, unused));
}

MEMBER_TEST(a_time_namespace_serves_unless_it_shifts_the_clock)
{
    run_beside_a_member(enter_time_namespaces);
}

static void be_another_user(void *unused)
{
    test_need(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    mint_and_keep(unused);
}

static void be_kept_out(void *unused)
{
    (void)unused;
    test_need(setgid(NOBODY - 1) == 0 && setuid(NOBODY - 1) == 0);
    assert_contains(share_refused(SLEET_EIO, MEMBER), strerror(EACCES));
}

MEMBER_TEST(users_of_one_group_share_and_others_are_kept_out)
{
    char registry[96];
    snprintf(registry, sizeof registry, "%s/registry", share_directory);
    if (chown(share_directory, 0, NOBODY) != 0)
        skip();
    assert_int_equal(chmod(share_directory, 02775), 0);
    setenv("SLEET_REGISTRY", registry, 1);
    mode_t before = umask(002);
    run_beside_a_member(be_another_user);
    umask(before);
    test_join(test_fork(be_kept_out, NULL));
}

static bool write_to(const char *name, int number)
{
    char path[160];
    snprintf(path, sizeof path, "%s/%s", cpuset, name);
    int file = open(path, O_WRONLY);
    return file >= 0 && dprintf(file, "%d\n", number) > 0 && close(file) == 0;
}

static void make_the_segment_in_a_cpuset(void *lanes)
{
    test_need(write_to("cpuset.cpus", rig_cpu(0)) && write_to("cpuset.mems", 0) &&
              write_to("cgroup.procs", 0));
    assert_int_equal(rig_describe(rig_open("machine=1 keeper=manual")).lanes, 1);
    *(int64_t *)lanes = rig_describe(share_open(MEMBER)).lanes;
}

static void join_from_the_cpuset(void *unused)
{
    test_need(write_to("cgroup.procs", 0));
    mint_and_keep(unused);
}

MEMBER_TEST(lanes_are_planned_for_cpus_outside_the_first_members_cpuset)
{
    bool version_1 = access("/sys/fs/cgroup/cpuset/cpuset.cpus", F_OK) == 0;
    snprintf(cpuset, sizeof cpuset, "/sys/fs/cgroup/%ssleet-test-%d", version_1 ? "cpuset/" : "",
             getpid());
    if (rig_cpu(1) < 0 || mkdir(cpuset, 0755) != 0)
        skip();
    int64_t *lanes = test_shared_memory(sizeof *lanes);
    test_join(test_fork(make_the_segment_in_a_cpuset, lanes));
    assert_true(*lanes >= 2);
    run_beside_a_member(join_from_the_cpuset);
}

static void meet_a_bad_tmpfs(void *unused)
{
    (void)unused;
    own_mounts();
    char own[64];
    snprintf(own, sizeof own, "/dev/shm/sleet-%u", geteuid());
    assert_int_equal(mount("none", "/dev/shm", "tmpfs", 0, "size=4k"), 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=9 share=host"), strerror(ENOSPC));
    assert_int_equal(rmdir(own), 0); /* nothing is left in it */

    assert_int_equal(mount("none", "/dev/shm", "tmpfs", 0, NULL), 0);
    assert_true(mkdir(own, 0700) == 0 && chown(own, NOBODY, NOBODY) == 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=9 share=host"), "another user can alter");
    assert_true(chown(own, geteuid(), getegid()) == 0 && chmod(own, 0770) == 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=9 share=host"), "another user can alter");
    assert_true(rmdir(own) == 0 && symlink("/dev/shm", own) == 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=9 share=host"), "another user can alter");
    assert_int_equal(unlink(own), 0);
    assert_contains(rig_describe(rig_open("machine=9 share=host keeper=manual")).share, own);
}

MEMBER_TEST(a_full_tmpfs_or_anothers_directory_is_refused)
{
    test_join(test_fork(meet_a_bad_tmpfs, NULL));
}
