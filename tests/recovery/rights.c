/* Files that several users share, and records that a user may not read. */
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rounds.h"

enum { SERVICE = 61001, OTHER = 61002, GROUP = 61000 };

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void make_directories(uid_t owner, mode_t mode)
{
    test_need(geteuid() == 0);
    assert_int_equal(mkdir(rig_registry(), 0700), 0);
    assert_int_equal(chmod(rig_path(".."), 0755), 0);
    for (const char **path = (const char *[]){rig_registry(), share_directory, NULL}; *path; path++)
        assert_true(chown(*path, owner, GROUP) == 0 && chmod(*path, mode) == 0);
}

static void become(uid_t user)
{
    assert_true(setgroups(1, &(gid_t){GROUP}) == 0 && setgid(user) == 0 && setuid(user) == 0);
    umask(077);
}

static void mint_as(void *user)
{
    become(*(uid_t *)user);
    sleet *gen = share_open(STEPPED);
    rig_run(gen, WINDOW);
    rig_next(gen);
    sleet_close(gen);
}

ROUNDS_TEST(two_users_share_whatever_their_umask)
{
    make_directories(0, 02770);
    test_join(test_fork(mint_as, &(uid_t){SERVICE}));
    test_join(test_fork(mint_as, &(uid_t){OTHER}));
    assert_int_equal(status_of(rig_path("machine-0-9")).st_mode & 07777, 0660);
}

ROUNDS_TEST(another_group_gains_nothing)
{
    make_directories(0, 0770);
    test_join(test_fork(mint_as, &(uid_t){SERVICE}));
    assert_int_equal(status_of(rig_path("machine-0-9")).st_mode & 07777, 0600);
}

ROUNDS_TEST(roots_files_go_to_the_directorys_owner)
{
    make_directories(SERVICE, 0700);
    sleet_registry *registry = sleet_registry_open("", NULL);
    assert_int_equal(sleet_registry_reserve(registry, 0, 9, NULL), 0);
    assert_int_equal(sleet_registry_unreserve(registry, 0, 9, NULL), 0);
    sleet_registry_close(registry);
    sleet_close(share_open(STEPPED));
    test_join(test_fork(mint_as, &(uid_t){SERVICE}));
}

static void look_as_another_user(void *unused)
{
    (void)unused;
    become(OTHER);
    sleet_node node = rig_node(0);
    assert_true(node.unreadable && node.state != SLEET_NODE_DAMAGED &&
                node.state != SLEET_NODE_FREE);
    assert_contains(rig_refused(SLEET_EIO, "machine=0" STEPPED), "Permission denied");
    sleet *gen = rig_open("machine=auto" STEPPED);
    assert_int_equal(rig_describe(gen).machine, 1);
    sleet_close(gen);

    sleet_error error;
    sleet_registry *registry = sleet_registry_open("", NULL);
    sleet_layout *to = sleet_layout_open("epoch=1000000000000", NULL);
    assert_int_equal(sleet_registry_migrate(registry, to, rig_wall_ms() + 3600000, &error),
                     SLEET_EIO);
    assert_contains(error.message, "may not read");
}

ROUNDS_TEST(a_record_that_cannot_be_read_is_not_called_damaged)
{
    make_directories(SERVICE, 02770);
    sleet_close(rig_open("machine=0" STEPPED));
    assert_false(rig_node(0).unreadable);
    assert_int_equal(chmod(rig_path("machine-0-0"), 0600), 0);
    test_join(test_fork(look_as_another_user, NULL));
}
