/* Two holders of one machine ID that no lock keeps apart. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "registry/directory/record.h"
#include "rounds.h"

/* While it is set, locks on records are as in another sandbox: granted, and seen by nobody. */
static bool in_sandbox;
static const sleet *sandboxed;

int __real_fcntl(int descriptor, int command, ...);

int __wrap_fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock =
        command == F_OFD_SETLK || command == F_OFD_GETLK ? va_arg(arguments, struct flock *) : NULL;
    va_end(arguments);
    if (!in_sandbox || !lock || lseek(descriptor, 0, SEEK_CUR) == 0 /* a segment */)
        return __real_fcntl(descriptor, command, lock);
    lock->l_type = F_UNLCK;
    return 0;
}

static void enter_sandbox(const sleet *gen)
{
    in_sandbox = gen == sandboxed;
}

static sleet *open_in_sandbox(const char *options)
{
    in_sandbox = true;
    sleet *gen = rig_open(STEPPED "%s", options);
    in_sandbox = false;
    sandboxed = gen;
    rounds_before_turn = enter_sandbox;
    return gen;
}

/* Steps the holder whenever the newcomer reads a clock a little later: they run side by side. */
static sleet *running;

static void run_the_holder(void)
{
    bool was = in_sandbox;
    in_sandbox = false;
    sleet_maintain(running);
    rounds_try(running);
    in_sandbox = was;
    fake_time_hook = run_the_holder;
}

static sleet *open_beside(sleet *holder, const char *options)
{
    running = holder;
    fake_time_hook = run_the_holder;
    sleet *gen = open_in_sandbox(options);
    fake_time_hook = NULL;
    return gen;
}

static void assert_names_the_rival(sleet *gen)
{
    char pid[32];
    snprintf(pid, sizeof pid, "pid %d on ", (int)getpid());
    assert_contains(rig_stats(gen).last_error, pid);
    assert_contains(rig_stats(gen).last_error, "locks do not reach across sandboxes or hosts");
    assert_contains(rig_stats(gen).last_error, "clone");
}

ROUNDS_TEST(one_mints_and_the_other_waits_for_its_turn)
{
    for (int kinds = 0; kinds < 4; kinds++) {
        share_teardown(state);
        rounds_setup(state);
        char options[2][128];
        for (int i = 0; i < 2; i++)
            snprintf(options[i], sizeof options[i], "machine=9 share=%s%s",
                     kinds >> i & 1 ? share_directory : "off", i && kinds >> 1 ? "/other" : "");
        sleet *holder = rig_open(STEPPED "%s", options[0]);
        sleet *idle = kinds & 1 ? rig_open(STEPPED "%s", options[0]) : NULL;
        rounds_run(holder, NULL, 100 * MS);
        sleet *newcomer = open_beside(holder, options[1]);
        rounds_run(holder, newcomer, 3 * WINDOW);
        assert_true(rounds_try(newcomer) > 0);
        assert_int_equal(rig_stats(newcomer).claims, 1);
        assert_int_equal(rounds_try(holder), SLEET_ELEASE);
        assert_names_the_rival(holder);

        sleet_close(newcomer);
        rounds_run(holder, NULL, 2 * WINDOW);
        assert_true(rounds_try(holder) > 0);
        sleet_close(idle);
        sleet_close(holder);
    }
}

ROUNDS_TEST(a_mark_has_not_passed_until_its_tick_has)
{
    const char *options = "machine=9 tick=1s window=500ms epoch=2020-01-01";
    sleet *holder = rig_open(STEPPED "%s", options), *newcomer = open_beside(holder, options);
    rounds_run(holder, newcomer, 10 * SECOND);
    assert_int_equal(rig_stats(newcomer).claims + rig_stats(holder).claims, 2);
    sleet_close(newcomer);
    sleet_close(holder);
}

ROUNDS_TEST(auto_leaves_the_machine_id_to_the_rival)
{
    sleet *holder = rig_open("machine=auto" STEPPED), *newcomer = open_beside(holder, "machine=0");
    rounds_run(holder, newcomer, WINDOW);
    assert_int_equal(rig_parts(holder, rounds_try(holder)).machine, 1);
    assert_int_equal(rig_parts(newcomer, rounds_try(newcomer)).machine, 0);
    assert_names_the_rival(holder);
    sleet_close(newcomer);
    sleet_close(holder);
}

ROUNDS_TEST(a_displaced_holder_does_not_lower_the_mark)
{
    sleet *holder = rig_open("machine=9" STEPPED), *newcomer = open_in_sandbox("machine=9");
    int64_t mark_ms = rig_node(9).mark_ms;
    sleet_close(holder);
    assert_int_equal(rig_node(9).mark_ms, mark_ms);
    sleet_close(newcomer);
}

static unsigned char saved[SLEET_RECORD_FILE_SIZE];
static int64_t put_back_at_ns;

static void save_record(void)
{
    assert_int_equal(test_read_file(rig_path("machine-0-9"), saved, sizeof saved), sizeof saved);
}

static void put_record_back(void)
{
    if (sleet_boot_ns() < put_back_at_ns)
        fake_time_hook = put_record_back;
    else
        test_write_file(rig_path("machine-0-9"), 0, 0, saved, sizeof saved);
}

/* The old holder's write lands on the newcomer's last before the floor passes. */
ROUNDS_TEST(a_new_claim_reads_its_record_back_before_its_first_id)
{
    sleet *holder = rig_open("machine=9" STEPPED);
    save_record();
    put_back_at_ns = sleet_boot_ns() + WINDOW - 50 * MS;
    fake_time_pass(100 * MS);
    fake_time_hook = put_record_back;
    in_sandbox = true;
    sleet *newcomer = sleet_open("machine=9" STEPPED, NULL);
    in_sandbox = false;
    assert_true(!newcomer || rig_stats(newcomer).claims == 2);
    sleet_close(newcomer);
    sleet_close(holder);
}

/* A clone starts from the same record, and may well ask for the same mark. */
ROUNDS_TEST(a_clones_write_of_the_same_mark_is_noticed)
{
    sleet *gen = rig_open("machine=9" STEPPED);
    save_record();
    sleet_copy record;
    assert_true(sleet_record_decode_copy(saved, sizeof saved, 0, &record));
    record.serial++;
    sleet_record_encode(&record, saved);
    test_write_file(rig_path("machine-0-9"), 0, 0, saved, sizeof saved);
    rounds_run(gen, NULL, WINDOW / 2);
    assert_int_equal(rounds_try(gen), SLEET_ELEASE);
    assert_names_the_rival(gen);
    sleet_close(gen);
}

/* Two displaced segments could otherwise both take a record with no nonce for their own. */
ROUNDS_TEST(a_shared_claim_ends_with_its_nonce)
{
    sleet *gen = share_open(STEPPED);
    test_write_file(rig_path("machine-0-9"), 0, SLEET_NOTE_OFFSET, (char[SLEET_NOTE_SIZE]){0},
                    SLEET_NOTE_SIZE);
    rounds_run(gen, NULL, 2 * WINDOW);
    assert_true(rounds_try(gen) > 0);
    assert_int_equal(rig_stats(gen).claims, 2);
    sleet_close(gen);
}

ROUNDS_TEST(a_holders_own_failed_writes_are_no_rivals)
{
    sleet *gen = rig_open("machine=9" STEPPED);
    fake_disk.sync_errno = EIO;
    rounds_run(gen, NULL, 550 * MS);
    save_record();
    rounds_run(gen, NULL, 300 * MS);
    test_write_file(rig_path("machine-0-9"), 0, 0, saved,
                    sizeof saved); /* the cache lost the rest */
    fake_disk.sync_errno = 0;
    rounds_run(gen, NULL, WINDOW);
    assert_true(rounds_try(gen) > 0 && rig_stats(gen).registry_errors > 2);
    assert_int_equal(rig_stats(gen).claims, 1);
    sleet_close(gen);
}

ROUNDS_TEST(the_records_that_a_lost_claim_still_has_are_no_rivals)
{
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        share_teardown(state);
        rounds_setup(state);
        sleet *gen =
            rig_open("machine=8 machines=2 share=%s" STEPPED, is_shared ? share_directory : "off");
        assert_int_equal(unlink(rig_path("machine-0-9")), 0);
        rounds_run(gen, NULL, WINDOW / 2);
        assert_int_equal(rig_stats(gen).claims, 2);
        assert_contains(rig_stats(gen).last_error, "machine-0-9 was removed");
        rounds_run(gen, NULL, WINDOW);
        assert_true(rounds_try(gen) > 0);
        sleet_close(gen);
    }
}
