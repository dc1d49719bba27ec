/* A host whose root, mounts or rights change under an open generator. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host.h"

static const char *empty;

/* The host and the world outside it take turns. */
static atomic_int *turns;
static void (*hide)(void), (*afterwards)(sleet *gen);

static void be_the_host(void)
{
    act_unshare_mounts();
    sleet *gen = host_open("");
    hide();
    host_mint_on(gen);
    *turns = 1;
    host_await((host_try_next(gen), *turns == 2));
    afterwards(gen);
    sleet_close(gen);
}

static void play(void (*hiding)(void), void (*meanwhile)(void), void (*then)(sleet *gen))
{
    test_need(act_is_privileged());
    empty = test_directory();
    turns = test_shared_memory(sizeof *turns);
    hide = hiding;
    afterwards = then;
    test_remove(host_parent);
    pid_t host = host_start(be_the_host);
    host_await(*turns == 1);
    host_run(meanwhile);
    *turns = 2;
    test_join(host);
    assert_int_equal(rmdir(empty), 0); /* no registry was made there */
}

/* ---- Ways to lose sight of the registry ------------------------------------------------------ */

static void enter_jail(void)
{
    act_chroot(empty);
}

static void cover_the_registry(void)
{
    act_cover(host_registry, empty);
}

static void cover_its_parent(void)
{
    act_cover(host_parent, empty);
}

static void lose_the_right_to_look(void)
{
    assert_int_equal(chmod(host_registry, 0700), 0);
    act_drop_rights();
}

/* ---- What happens outside -------------------------------------------------------------------- */

static void find_it_held(void)
{
    sleet_error error;
    assert_null(host_try_open("share=off", &error));
    assert_int_equal(error.code, SLEET_EBUSY);
}

static void delete_it(void)
{
    test_remove(host_registry);
}

static void move_it(void)
{
    assert_int_equal(rename(host_registry, host_path(host_parent, "moved")), 0);
}

static void migrate(void)
{
    /* A backup's link keeps the old file alive. */
    assert_int_equal(access(host_path(host_parent, "backup"), F_OK), 0);
    sleet_registry *registry = sleet_registry_open("", NULL);
    sleet_layout *to = sleet_layout_open("epoch=0", NULL);
    assert_int_equal(sleet_registry_migrate(registry, to, host_now_ms() + 600000, NULL), 0);
}

/* ---- What the generator must do -------------------------------------------------------------- */

static void go_on(sleet *gen)
{
    host_mint_on(gen);
    assert_int_equal(host_stats(gen).claims, 1);
    assert_int_equal(host_stats(gen).registry_errors, 0);
}

static void stop_for_the_removal(sleet *gen)
{
    host_await_refusal(gen, "removed");
}

HOST_TEST(a_claim_outlasts_chroot)
{
    play(enter_jail, find_it_held, go_on);
}

HOST_TEST(a_claim_outlasts_a_mount)
{
    play(cover_the_registry, find_it_held, go_on);
    play(cover_its_parent, find_it_held, go_on);
}

HOST_TEST(a_claim_outlasts_roots_rights)
{
    play(lose_the_right_to_look, find_it_held, go_on);
}

HOST_TEST(a_removal_is_noticed_from_a_jail)
{
    play(enter_jail, delete_it, stop_for_the_removal);
    play(enter_jail, move_it, stop_for_the_removal);
}

static void back_up_then_jail(void)
{
    assert_int_equal(link(host_path(host_registry, "layout"), host_path(host_parent, "backup")), 0);
    enter_jail();
}

static void learn_of_the_cut_over(sleet *gen)
{
    host_await((host_try_next(gen), host_stats(gen).remaining_ms <= 600000));
}

static void back_up_then_lose_rights(void)
{
    assert_int_equal(link(host_path(host_registry, "layout"), host_path(host_parent, "backup")), 0);
    lose_the_right_to_look();
}

static void stop_for_the_unreadable_layout(sleet *gen)
{
    host_await_refusal(gen, "layout: Permission denied");
}

HOST_TEST(a_migration_is_never_missed)
{
    play(back_up_then_jail, migrate, learn_of_the_cut_over);
    play(back_up_then_lose_rights, migrate, stop_for_the_unreadable_layout);
}

HOST_TEST(minting_stops_while_the_path_leads_to_another_registry)
{
    test_need(act_is_privileged());
    act_unshare_mounts();
    const char *rival = test_directory();
    char options[300];
    snprintf(options, sizeof options, "share=off registry=%s", rival);
    sleet_close(host_open(options));

    sleet *gen = host_open("");
    act_cover(host_registry, rival);
    host_await_refusal(gen, "another registry");
    assert_int_equal(umount(host_registry), 0);
    host_mint_on(gen);
    assert_int_equal(host_stats(gen).claims, 1);
}

HOST_TEST(a_registry_that_really_moved_is_made_again)
{
    sleet *gen = host_open("");
    move_it();
    host_await((host_try_next(gen), host_stats(gen).claims == 2));
    host_mint_on(gen);
    find_it_held();
    assert_int_equal(rename(host_parent, host_path(test_directory(), "parent")), 0);
    host_await((host_try_next(gen), host_stats(gen).claims == 3));
    host_mint_on(gen);
    find_it_held();
}

HOST_TEST(roots_local_registry_serves_after_it_drops_its_rights)
{
    test_need(act_is_privileged());
    act_unshare_mounts();
    act_cover("/var/lib", test_directory());
    unsetenv("STATE_DIRECTORY");
    sleet *gen = host_open("registry=local epoch=2001-02-03"); /* which no service here has */
    assert_int_equal(access("/var/lib/sleet", F_OK), 0);
    act_drop_rights();
    go_on(gen);
    sleet_close(gen);
}

/* ---- Another user's records ------------------------------------------------------------------ */

typedef struct {
    int warnings, failures;
    char texts[2000];
} findings;

static void note_finding(const sleet_registry_finding *finding, void *context)
{
    findings *all = context;
    ++*(finding->fails ? &all->failures : &all->warnings);
    size_t used = strlen(all->texts);
    snprintf(all->texts + used, sizeof all->texts - used, "%s\n", finding->text);
}

static findings check(const char *options)
{
    findings all = {0};
    sleet_registry *registry = sleet_registry_open(options, NULL);
    assert_int_equal(sleet_registry_check(registry, note_finding, &all, NULL), 0);
    sleet_registry_close(registry);
    return all;
}

HOST_TEST(auto_passes_over_records_that_it_may_not_write)
{
    assert_string_equal(check("").texts, "");
    assert_int_equal(access(host_parent, F_OK), -1);
    sleet_close(host_open("machine=0 machines=2 share=off"));
    assert_true(chmod(host_path(host_registry, "machine-0-0"), 0444) == 0 &&
                chmod(host_path(host_registry, "machine-0-1"), 0) == 0);
    if (geteuid() == 0) {
        assert_true(chmod(host_path(host_parent, ".."), 0755) == 0 &&
                    chown(host_registry, 65534, 65534) == 0);
        assert_true(*host_share != '/' || chown(host_share, 65534, 65534) == 0);
        act_drop_rights();
    }
    test_sleep_ms(2);
    sleet *gen = host_open("machine=auto");
    sleet_description description;
    assert_int_equal(sleet_describe(gen, &description, sizeof description), 0);
    assert_int_equal(description.machine, 2);
    sleet_close(gen);
    sleet_error error;
    assert_null(host_try_open("machine=0", &error));
    assert_contains(error.message, "machine-0-0: Permission denied");

    findings any = check("machine=auto"), fixed = check("machine=1");
    assert_true(any.warnings == 2 && any.failures == 0);
    assert_contains(any.texts, "machine-0-0");
    assert_contains(any.texts, "machine-0-1");
    assert_true(fixed.warnings == 1 && fixed.failures == 1);

    assert_int_equal(chmod(host_registry, 0500), 0);
    assert_int_equal(check("machine=2").failures, 0);
    assert_int_equal(check("machine=3").failures, 1);
    assert_int_equal(chmod(host_registry, 0700), 0);
}

HOST_TEST(a_full_or_read_only_disk_fails_the_check)
{
    test_need(act_is_privileged());
    act_unshare_mounts();
    assert_true(mkdir(host_parent, 0700) == 0 &&
                mount("none", host_parent, "tmpfs", 0, "size=4k") == 0);
    int filler = open(host_path(host_parent, "filler"), O_WRONLY | O_CREAT, 0600);
    assert_true(write(filler, "x", 1) == 1 && close(filler) == 0);
    findings full = check("");
    assert_int_equal(full.failures, 1);
    assert_contains(full.texts, "No space");
    assert_int_equal(mount("none", host_parent, "tmpfs", MS_REMOUNT | MS_RDONLY, NULL), 0);
    findings frozen = check("");
    assert_int_equal(frozen.failures, 1);
    assert_contains(frozen.texts, "Read-only");
}
