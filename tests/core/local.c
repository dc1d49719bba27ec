/* The default registry, as an ordinary user has it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"

#define STATE ".local/state/sleet"
#define TWITTER STATE "/t41d5m5s12-1288834974657-1"

enum { NOBODY = 65534 };

static void (*as_user_body)(void);

static void become_user(void *home)
{
    if (geteuid() == 0)
        assert_true(chown(home, NOBODY, NOBODY) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    unsetenv("SLEET_REGISTRY");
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

static void use_two_layouts(void)
{
    sleet_close(rig_open("machine=1"));
    sleet_close(rig_open("machine=1 layout=tsid"));
    assert_int_equal(mode_of(STATE), 0700);
    assert_int_equal(mode_of(TWITTER "/machine-0-1"), 0600);
    assert_int_equal(mode_of(STATE "/t42m10s12-1577836800000-1"), 0700);

    char state[300];
    snprintf(state, sizeof state, "%s/elsewhere", getenv("HOME"));
    setenv("XDG_STATE_HOME", state, 1);
    sleet_close(rig_open("machine=auto registry=local"));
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
