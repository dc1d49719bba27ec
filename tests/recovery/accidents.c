/* Ordinary accidents to a segment's registry and clock, after which its members must mint again. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "rounds.h"

ROUNDS_TEST(a_newcomer_to_a_deleted_registry_starts_above_the_old_segment)
{
    sleet *keeper = share_open(STEPPED), *last = share_open(STEPPED);
    int64_t mark_ms = rig_node(9).mark_ms;
    test_remove(rig_registry());
    sleet *newcomer = share_open(STEPPED);
    assert_true(rig_parts(newcomer, rounds_try(newcomer)).unix_ms > mark_ms);
    rounds_run(keeper, newcomer, 2 * WINDOW);
    assert_true(rounds_try(newcomer) > 0);
    assert_int_equal(rounds_try(keeper), SLEET_ELEASE);
    assert_contains(rig_stats(keeper).last_error, "held by");

    /* The last member has never stepped, and so has seen nothing of this. */
    sleet_close(newcomer);
    sleet_close(keeper);
    rounds_run(last, NULL, 2 * WINDOW);
    assert_true(rounds_try(last) > 0);
    sleet_close(last);
}

ROUNDS_TEST(a_claim_that_waits_for_its_floor_blames_the_loss_and_not_the_clock)
{
    sleet *holder = rig_open("machine=9 timeout=0" STEPPED);
    test_remove(rig_registry());
    sleet *second = rig_open("machine=9" STEPPED);
    rig_run(holder, WINDOW / 4 + MS);
    sleet_close(second);
    for (int64_t ns = WINDOW / 4; ns < WINDOW - 100 * MS; ns += 100 * MS) {
        assert_int_equal(sleet_next(holder), SLEET_ELEASE);
        assert_contains(rig_stats(holder).last_error, "machine=9");
        assert_int_equal(rig_stats(holder).fence_ns, 0);
        rig_run(holder, 100 * MS);
    }
    assert_int_equal(rig_stats(holder).claims, 2);
    rig_run(holder, 110 * MS);
    assert_true(sleet_try_next(holder) > 0);
    sleet_close(holder);
}

ROUNDS_TEST(the_old_segment_may_be_first_in_the_new_registry)
{
    sleet *gen = share_open(STEPPED);
    test_remove(rig_registry());
    rounds_run(gen, NULL, 2 * WINDOW);
    assert_true(rounds_try(gen) > 0);
    assert_contains(share_refused(SLEET_EBUSY, STEPPED), "restart those processes");
    sleet_close(gen);
    sleet_close(share_open(STEPPED));
}

ROUNDS_TEST(the_old_segment_counts_after_auto_has_moved_it)
{
    sleet *moved = share_open(STEPPED "machine=auto");
    int64_t mark_ms = rig_node(0).mark_ms;
    test_remove(rig_registry());
    sleet *other = rig_open("machine=0" STEPPED);
    rig_run(moved, WINDOW / 3);
    assert_int_equal(rig_describe(moved).machine, 1);
    sleet_close(other);
    sleet *newcomer = share_open(STEPPED "machine=0");
    assert_true(rig_parts(newcomer, rig_next(newcomer)).unix_ms > mark_ms);
    sleet_close(newcomer);
    sleet_close(moved);
}

ROUNDS_TEST(segments_of_other_registries_and_machine_ids_cost_no_wait)
{
    sleet *gen = share_open(STEPPED "window=1h");
    sleet_close(share_open(STEPPED "machine=8 open_timeout=0"));
    sleet_close(rig_open("machine=9 share=%s registry=%s-2 open_timeout=0" STEPPED, share_directory,
                         rig_registry()));
    sleet_close(gen);
}

static void move_away_for_a_second(const char *options, const char *path)
{
    char here[300], away[320];
    snprintf(here, sizeof here, "%s", path);
    snprintf(away, sizeof away, "%s.away", path);
    sleet *keeper = share_open(options), *idle = share_open(options);
    int64_t machine = rig_describe(idle).machine;
    assert_int_equal(rename(here, away), 0);
    rounds_run(keeper, NULL, SECOND);
    if (unlink(here) != 0)
        test_remove(here);
    assert_int_equal(rename(away, here), 0);
    rounds_run(keeper, NULL, 2 * WINDOW);
    rig_next(idle);
    assert_int_equal(rig_describe(idle).machine, machine);
    rig_refused(SLEET_EBUSY, "machine=%d" STEPPED, (int)machine);
    sleet_close(keeper);
    sleet_close(idle);
}

ROUNDS_TEST(an_idle_members_lock_does_not_keep_its_own_segment_out)
{
    move_away_for_a_second(STEPPED, rig_path("machine-0-9"));
    move_away_for_a_second(STEPPED, rig_registry());
    move_away_for_a_second(STEPPED "machine=auto machines=32",
                           rig_registry()); /* no other is free */
    move_away_for_a_second(STEPPED "machines=2", rig_path("machine-0-10"));
}

ROUNDS_TEST(auto_leaves_a_machine_id_whose_mark_is_far_ahead)
{
    sleet_close(share_open(STEPPED "machine=auto"));
    sleet_registry *registry = sleet_registry_open("", NULL);
    assert_int_equal(sleet_registry_backfill(registry, 0, 0, rig_wall_ms() + 3600000,
                                             rig_wall_ms() + 3600000, NULL),
                     0);
    sleet_registry_close(registry);
    sleet *gen = share_open(STEPPED "machine=auto");
    assert_int_equal(rig_parts(gen, rig_next(gen)).machine, 1);
    sleet_close(gen);
}

static void poison(const char *options)
{
    sleet *gen = share_open(options);
    fake_time_step_wall(YEAR);
    rig_run(gen, 61 * SECOND);
    sleet_try_next(gen);
    fake_time_step_wall(-YEAR);
    rig_run(gen, 300 * MS);
    assert_contains(rig_stats(gen).last_error, "ahead of it, since they must rise");
    assert_contains(rig_stats(gen).last_error, "machine=auto");
    sleet *joiner = share_open(options); /* while it has a member, IDs only rise */
    assert_true(rig_parts(joiner, rig_next(joiner)).unix_ms > rig_wall_ms() + YEAR / MS / 2);
    sleet_close(joiner);
    sleet_close(gen);
}

ROUNDS_TEST(a_restart_leaves_a_time_far_ahead_behind)
{
    poison(STEPPED "machine=auto");
    sleet *gen = share_open(STEPPED "machine=auto");
    sleet_parts parts = rig_parts(gen, rig_next(gen));
    assert_true(parts.machine == 1 && parts.unix_ms == rig_wall_ms());
    sleet_close(gen);

    poison(STEPPED "machine=11");
    for (int again = 0; again < 2; again++)
        assert_contains(share_refused(SLEET_ECLOCK, STEPPED "machine=11"), "A clock was far ahead");
}

ROUNDS_TEST(a_restart_after_a_small_step_back_mints_at_once)
{
    sleet *gen = share_open(STEPPED);
    fake_time_step_wall(-25 * SECOND);
    rig_run(gen, 300 * MS);
    int64_t last = rig_next(gen);
    sleet_close(gen);
    gen = share_open(STEPPED "open_timeout=0");
    assert_true(rig_next(gen) > last);
    sleet_close(gen);
}

ROUNDS_TEST(a_rolling_restart_accepts_a_step_forward)
{
    const char *options = STEPPED "max_skew=1s";
    sleet *keeper = share_open(options), *idle = share_open(options);
    for (int step = 0; step < 2; step++) {
        fake_time_step_wall(60 * SECOND);
        sleet *next_idle = share_open(options); /* before the keeper has seen the step */
        rig_run(keeper, SECOND);
        sleet *next_keeper = share_open(options);
        sleet_close(keeper);
        rounds_run(next_keeper, NULL, WINDOW);
        assert_int_equal(sleet_try_next(next_keeper), SLEET_ECLOCK);
        sleet_close(idle);
        keeper = next_keeper;
        idle = next_idle;
        rounds_run(keeper, NULL, WINDOW / 4);
        assert_int_equal(rig_parts(idle, rig_next(idle)).unix_ms, rig_wall_ms());
    }
    sleet_close(keeper);
    sleet_close(idle);
}

ROUNDS_TEST(a_short_open_timeout_gives_a_listed_code)
{
    sleet *keeper = share_open(STEPPED);
    fake_disk.sync_errno = EIO;
    rig_run(keeper, 2 * WINDOW);
    share_refused(SLEET_EIO, STEPPED "open_timeout=1ms");
    sleet_close(keeper);
}

static int replacers_file;

static void let_go_after_a_second(void)
{
    if (fake_time_slept_ns() < SECOND)
        fake_time_hook = let_go_after_a_second;
    else
        close(replacers_file);
}

/* Each wait alone would fit: a second for the segment's file, and then 1.5 for the option after. */
ROUNDS_TEST(all_of_an_opens_waits_share_one_timeout)
{
    sleet *gen = share_open(STEPPED);
    int64_t after = rig_next(gen) + (INT64_C(2500) << 22);
    replacers_file = open(rig_describe(gen).share, O_RDWR);
    sleet_close(gen);
    struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};
    assert_int_equal(fcntl(replacers_file, F_OFD_SETLK, &first_byte), 0);

    int64_t start_ns = sleet_boot_ns();
    let_go_after_a_second();
    rig_refused(SLEET_ECLOCK, "machine=9 share=%s open_timeout=2s after=%lld" STEPPED,
                share_directory, (long long)after);
    assert_in_range(sleet_boot_ns() - start_ns, 900 * MS, 2 * SECOND);
    sleet_close(share_open(STEPPED));
}
