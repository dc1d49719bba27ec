/* Stray writes to a segment, and a latch with no free copy. Time is detached, so a wait that knows
 * no end shows as time that has passed, and a spin as the test's own time limit. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/generator.h"
#include "keeper/keeper.h"
#include "rounds.h"

#define LIMITS STEPPED "timeout=100ms open_timeout=3s "

static void assert_mints_as_machine_9(sleet *gen)
{
    sleet_parts parts = rig_parts(gen, rig_next(gen));
    assert_true(parts.datacenter == 0 && parts.machine == 9);
    assert_true(parts.unix_ms >= rig_wall_ms() - 1 && parts.unix_ms < rig_wall_ms() + 70000);
}

/* All that is in use: the header's numbers, the shared words, the published state and the lanes. */
static size_t list_words(const sleet *gen, size_t *offsets)
{
    const sleet_segment_start *start = gen->segment.start;
    size_t count = 0, state = offsetof(sleet_segment_start, latch.copies) +
                              start->latch.word % SLEET_LATCH_COPIES * sizeof *start->latch.copies;
    const size_t ranges[][2] = {
        {0, offsetof(sleet_segment_header, boot_id)},
        {offsetof(sleet_segment_start, members), 32},
        {offsetof(sleet_segment_start, shared), 144},
        {offsetof(sleet_segment_start, latch.word), 8},
        {offsetof(sleet_segment_start, latch.writers), 16},
        {state, offsetof(sleet_keeper_state, keeper_host)},
        {gen->segment.size - SLEET_PAGE, 104},
        {sleet_segment_table_offset(&start->header), 8},
    };
    for (size_t i = 0; i < COUNT(ranges); i++)
        for (size_t at = 0; at < ranges[i][1]; at += 8)
            offsets[count++] = ranges[i][0] + at;
    return count;
}

static uint64_t spoil(uint64_t word, int how)
{
    const uint64_t values[] = {0,        UINT64_MAX,     INT64_MAX,
                               word ^ 1, word ^ 1 << 12, word ^ 1ULL << 50};
    return values[how];
}

/* On tmpfs, as thousands of syncs would take a minute. */
static void use_fresh_registry(void)
{
    char path[128];
    snprintf(path, sizeof path, "%s/registry", share_directory);
    test_remove(path);
    setenv("SLEET_REGISTRY", path, 1);
}

ROUNDS_TEST(a_restart_after_any_stray_write_mints_rightly)
{
    size_t offsets[256], count = 1;
    for (size_t i = 0; i < count; i++) {
        for (int how = 0; how < 6; how++) {
            use_fresh_registry();
            sleet *gen = share_open(LIMITS);
            assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
            assert_mints_as_machine_9(gen);
            char path[256];
            snprintf(path, sizeof path, "%s", rig_describe(gen).share);
            sleet_keeper_leave(&gen->keeper, SLEET_ANY_ID); /* its last change of the state */
            count = list_words(gen, offsets);
            uint64_t word = spoil(*(uint64_t *)((char *)gen->segment.start + offsets[i]), how);
            sleet_close(gen);
            test_write_file(path, 0, (off_t)offsets[i], &word, sizeof word);

            sleet_error error;
            char options[256];
            snprintf(options, sizeof options, "machine=9 share=%s" LIMITS, share_directory);
            gen = sleet_open(options, &error);
            if (!gen)
                fail_msg("offset %zu, change %d: %s", offsets[i], how, error.message);
            assert_mints_as_machine_9(gen);
            rig_run(gen, WINDOW / 2);
            if (sleet_try_next(gen) < 0)
                fail_msg("offset %zu, change %d: %s", offsets[i], how, rig_stats(gen).last_error);
            assert_mints_as_machine_9(gen);
            sleet_close(gen);
            assert_int_equal(unlink(path), 0);
        }
    }
}

ROUNDS_TEST(with_a_member_alive_every_call_ends_in_time)
{
#ifdef __SANITIZE_ADDRESS__ /* arithmetic on nonsense may overflow, which UBSan stops at */
    skip();
#endif
    size_t offsets[256], count = 1;
    for (size_t i = 0; i < count; i++) {
        for (int how = 0; how < 6; how++) {
            use_fresh_registry();
            sleet *gen = share_open(LIMITS);
            assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
            rig_next(gen);
            count = list_words(gen, offsets);
            uint64_t *word = (uint64_t *)((char *)gen->segment.start + offsets[i]);
            *word = spoil(*word, how);

            int64_t start_ns = sleet_boot_ns();
            char options[256], path[256];
            snprintf(options, sizeof options, "machine=9 share=%s" LIMITS, share_directory);
            snprintf(path, sizeof path, "%s", gen->segment.path);
            sleet_close(sleet_open(options, NULL));
            for (int round = 0; round < 3; round++, fake_time_pass(100 * MS)) {
                sleet_try_next(gen);
                sleet_next(gen);
                assert_in_range(sleet_maintain(gen), 1, SECOND);
            }
            sleet_close(gen);
            if (sleet_boot_ns() - start_ns > 4 * SECOND)
                fail_msg("offset %zu, change %d: too slow", offsets[i], how);
            unlink(path);
        }
    }
}

ROUNDS_TEST(a_damaged_segment_with_members_is_refused_with_the_way_out)
{
    sleet *gen = share_open(STEPPED);
    gen->segment.start->shared.spares = INT64_MAX;
    assert_contains(share_refused(SLEET_EIO, STEPPED), "stop all of its members");
    sleet_close(gen);
}

static void fill_latch(sleet *gen, uint64_t writer)
{
    for (int copy = 0; copy < SLEET_LATCH_COPIES; copy++)
        gen->segment.start->latch.writers[copy] = writer;
}

ROUNDS_TEST(with_no_copy_free_open_and_close_end_in_time)
{
    sleet *keeper = share_open(LIMITS), *stopped = share_open(LIMITS);
    fill_latch(keeper, stopped->segment.member);
    for (int round = 0; round < 30; round++, fake_time_pass(100 * MS))
        assert_true(sleet_maintain(keeper) > 0);
    assert_int_equal(sleet_next(keeper), SLEET_ELEASE);
    assert_contains(rig_stats(keeper).last_error, "stopped while writing");
    int64_t start_ns = sleet_boot_ns();
    assert_contains(share_refused(SLEET_EIO, LIMITS), "stopped while writing");
    sleet_close(keeper);
    assert_true(sleet_boot_ns() - start_ns < 3100 * MS);

    sleet_close(stopped);
    keeper = share_open(LIMITS);
    assert_mints_as_machine_9(keeper);
    sleet_close(keeper);
}

ROUNDS_TEST(only_dead_members_copies_are_freed_even_with_the_file_deleted)
{
    sleet *gen = share_open(STEPPED), *live = share_open(STEPPED), *dead = share_open(STEPPED);
    const uint64_t gone[] = {dead->segment.member, dead->segment.member, UINT64_MAX};
    uint64_t *writers = gen->segment.start->latch.writers;
    sleet_close(dead);
    for (size_t i = 0; i < COUNT(gone); i++) {
        if (i == 1)
            assert_int_equal(unlink(gen->segment.path), 0);
        fill_latch(gen, gone[i]);
        writers[3] = live->segment.member;
        rig_run(gen, 2 * WINDOW);
        assert_mints_as_machine_9(gen);
        for (int copy = 0; copy < SLEET_LATCH_COPIES; copy++)
            assert_int_equal(writers[copy], copy == 3 ? live->segment.member : 0);
    }
    sleet_close(gen);
    sleet_close(live);
}
