/* The registry `local`, as an ordinary user has it. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"

#define STATE ".local/state/sleet"
#define TWITTER STATE "/t41d5m5s12-1288834974657-1"

enum { NOBODY = 65534 };

static void (*as_user_body)(void);

static void become_user(void *home)
{
    /* `local` holds its machine IDs for the whole host, so leave the host's if we can. */
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
        assert_int_equal(mount("none", "/dev/shm", "tmpfs", 0, NULL), 0);
    if (geteuid() == 0)
        assert_true(chown(home, NOBODY, NOBODY) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    setenv("SLEET_REGISTRY", "local", 1);
    unsetenv("XDG_STATE_HOME");
    unsetenv("STATE_DIRECTORY");
    setenv("HOME", home, 1);
    assert_int_equal(chdir(home), 0);
    umask(0);
    as_user_body();
}

static void as_user(void (*body)(void))
{
    as_user_body = body;
    test_join(test_fork(become_user, (void *)test_directory()));
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 07777;
}

/* Another state directory is as good as another user. */
static void keep_state_in(const char *name)
{
    char state[300];
    snprintf(state, sizeof state, "%s/%s", getenv("HOME"), name);
    setenv("XDG_STATE_HOME", state, 1);
}

static void use_two_layouts(void)
{
    sleet_close(rig_open("machine=1"));
    sleet_close(rig_open("machine=1 layout=tsid"));
    assert_int_equal(mode_of(STATE), 0700);
    assert_int_equal(mode_of(TWITTER "/machine-0-1"), 0600);
    assert_int_equal(mode_of(STATE "/t42m10s12-1577836800000-1"), 0700);

    keep_state_in("elsewhere");
    sleet_close(rig_open("machine=auto"));
    assert_int_equal(mode_of("elsewhere/sleet"), 0700);
}

RIG_TEST(each_layout_has_a_private_folder)
{
    as_user(use_two_layouts);
}

static void loosen_each_level(void)
{
    sleet_close(rig_open("machine=1"));
    static const struct {
        const char *path;
        mode_t mode;
    } cases[] = {{TWITTER, 0770}, {TWITTER, 01777}, {STATE, 0702}, {".local", 0777}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(chmod(cases[i].path, cases[i].mode), 0);
        const char *message = rig_refused(SLEET_EIO, "machine=1");
        assert_contains(message, "another user can alter");
        assert_contains(message, cases[i].path);
        assert_int_equal(chmod(cases[i].path, 0700), 0);
    }
    assert_true(rename(STATE, "moved") == 0 && symlink("../../moved", STATE) == 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=1"), "symbolic link");
}

RIG_TEST(a_folder_that_others_can_alter_is_refused)
{
    as_user(loosen_each_level);
}

static void migrate_the_default(void)
{
    fake_time_detach(20);
    sleet *old = rig_open("machine=1" STEPPED);
    sleet_registry *registry = sleet_registry_open("", NULL);
    sleet_layout *to = sleet_layout_open("epoch=0", NULL);
    int64_t cut_over_ms = rig_wall_ms() + 60000;
    for (int run = 0; run < 2; run++)
        assert_int_equal(sleet_registry_migrate(registry, to, cut_over_ms, NULL), 0);
    assert_contains(rig_refused(SLEET_ECLOCK, "machine=1 epoch=0" STEPPED), "cut-over");
    rig_run(old, 61 * SECOND);
    assert_int_equal(sleet_next(old), SLEET_EEXHAUSTED);
    sleet_close(rig_open("machine=1 epoch=0" STEPPED));
}

RIG_TEST(a_cut_over_reaches_the_new_layouts_folder)
{
    as_user(migrate_the_default);
}

/* As systemd lays it out for DynamicUser. */
static void give_state_directory(void)
{
    assert_true(mkdir("private", 0755) == 0 && mkdir("private/app", 0755) == 0 &&
                symlink("private/app", "app") == 0);
    char list[600];
    snprintf(list, sizeof list, "%s/app:/var/lib/second", getenv("HOME"));
    setenv("STATE_DIRECTORY", list, 1);
}

static void run_as_service(void)
{
    give_state_directory();
    sleet_close(rig_open("machine=1"));
    assert_int_equal(mode_of("private/app/sleet"), 0700);
    assert_int_equal(access(".local", F_OK), -1);
    sleet_close(rig_open("machine=1 registry=%s/app/", getenv("HOME")));
    assert_int_equal(access("private/app/machine-0-1", F_OK), 0);

    /* A registry that the user makes later must not draw the service away from its marks. */
    sleet *service = rig_open("machine=1");
    assert_true(mkdir(".local", 0700) == 0 && mkdir(".local/state", 0700) == 0 &&
                mkdir(STATE, 0700) == 0);
    rig_refused(SLEET_EBUSY, "machine=1");
    sleet_close(service);
}

static void become_service(void)
{
    sleet *earlier = rig_open("machine=1");
    give_state_directory();
    rig_refused(SLEET_EBUSY, "machine=1");
    assert_int_equal(access("private/app/sleet", F_OK), -1);
    sleet_close(earlier);
}

RIG_TEST(a_service_uses_its_state_directory_unless_it_has_a_registry)
{
    as_user(run_as_service);
    as_user(become_service);
}

/* ---- Two `local` registries on one host ------------------------------------------------------ */

/* Time passes only while a generator waits, so each would start in the last one's tick. */
static void take_turns(const char *place)
{
    int64_t last = 0;
    for (int turn = 0; turn < 4; turn++) {
        keep_state_in(turn % 2 ? "one" : "other");
        sleet *gen = rig_open("machine=1 tick=10ms order=strict share=%s" STEPPED, place);
        int64_t id = rig_next(gen);
        assert_true(id >> 22 > last >> 22);
        last = id;
        sleet_close(gen);
    }
}

static char share[64] = "/dev/shm/sleet-test-XXXXXX";

static void take_turns_alone_and_shared(void)
{
    fake_time_detach(20);
    take_turns("off");
    fake_time_pass(SECOND);
    take_turns(mkdtemp(share));
    test_remove(share);
}

RIG_TEST(the_next_user_starts_after_the_last_ones_tick)
{
    as_user(take_turns_alone_and_shared);
}

static void lose_the_lock(void)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1" STEPPED);
    struct stat directory, status;
    assert_int_equal(stat("/dev/shm", &directory), 0);
    for (int file = 3; file < 100; file++)
        if (fstat(file, &status) == 0 && status.st_dev == directory.st_dev &&
            status.st_ino == directory.st_ino)
            close(file);
    rig_run(gen, 5 * SECOND);
    rig_next(gen);
    keep_state_in("other");
    assert_contains(rig_refused(SLEET_EBUSY, "machine=1" STEPPED), "held on this host");
    sleet_close(gen);
}

RIG_TEST(a_lock_that_the_program_has_closed_is_taken_again)
{
    as_user(lose_the_lock);
}

static sleet *inherited;
static atomic_int *stage;

static void mint_when_told(void *unused)
{
    (void)unused;
    rig_await(*stage == 1);
    assert_int_equal(sleet_try_next(inherited), SLEET_ELEASE);
}

/* As a daemon: the child holds nothing until its first call, and its parent has left by then. */
static void come_between_parent_and_child(void)
{
    stage = test_shared_memory(sizeof *stage);
    inherited = rig_open("machine=1 window=1h keeper=manual share=%s", mkdtemp(share));
    pid_t child = test_fork(mint_when_told, NULL);
    sleet_close(inherited);
    keep_state_in("other");
    sleet *rival = rig_open("machine=1 keeper=manual");
    *stage = 1;
    test_join(child);
    sleet_close(rival);
    test_remove(share);
}

RIG_TEST(a_forked_child_does_not_mint_beside_a_user_who_came_first)
{
    as_user(come_between_parent_and_child);
}
