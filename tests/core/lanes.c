/* The rule by which a word advances, on a clock that stands where the test puts it. */
#include <stdio.h>
#include <stdlib.h>

#include "api/generator.h"
#include "lanes/lanes.h"
#include "rig.h"

/* Four simulated CPUs, of which the first two are real. The thread is pinned to lane 0. */
static sleet *open_pinned(const char *options)
{
    char topology[64];
    snprintf(topology, sizeof topology, "core:4 pu:1(indexes=%d,%d,2000,2001)", rig_cpu(0),
             rig_cpu(1) < 0 ? 1999 : rig_cpu(1));
    setenv("HWLOC_SYNTHETIC", topology, 1);
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED "%s", options);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    return gen;
}

static int64_t sequence_of(sleet *gen)
{
    return rig_parts(gen, rig_next(gen)).sequence;
}

static int drain(sleet *gen)
{
    int count = 0;
    int64_t id;
    while ((id = sleet_try_next(gen)) > 0)
        count++;
    assert_int_equal(id, SLEET_EAGAIN);
    return count;
}

static void need_two_cpus(void)
{
    if (rig_cpu(1) < 0)
        skip();
}

RIG_TEST(a_lane_fills_its_block_then_the_spares)
{
    sleet *gen = open_pinned("");
    for (int64_t slot = 0; slot < 4096; slot = slot == 127 ? 640 : slot + 1)
        assert_int_equal(sequence_of(gen), slot);
    assert_int_equal(sleet_try_next(gen), SLEET_EAGAIN);
    assert_int_equal(rig_stats(gen).borrows, 27);
    fake_time_pass(MS);
    assert_int_equal(sequence_of(gen), 0);
    sleet_close(gen);
}

RIG_TEST(a_full_tick_does_not_carry_into_another_machine)
{
    for (int64_t machines = 1; machines <= 3; machines++) {
        rig_setup(NULL);
        char options[64];
        snprintf(options, sizeof options, "order=strict machines=%d", (int)machines);
        sleet *gen = open_pinned(options);
        int64_t start_ms = rig_wall_ms();
        for (int64_t slot = 0; slot <= machines * 4096; slot++) {
            sleet_parts parts = rig_parts(gen, rig_next(gen));
            assert_int_equal(parts.unix_ms, start_ms + (slot == machines * 4096));
            assert_int_equal(parts.machine, 9 + slot / 4096 % machines);
            assert_int_equal(parts.sequence, slot % 4096);
        }
        sleet_close(gen);
    }
}

static void *mint_own_share(void *gen)
{
    if (sleet_pin(gen, (unsigned)rig_cpu(1)) != 0)
        return NULL;
    for (int64_t slot = 128; slot < 256; slot++)
        if ((sleet_try_next(gen) & 4095) != slot)
            return NULL;
    return sleet_try_next(gen) == SLEET_EAGAIN ? gen : NULL;
}

RIG_TEST(a_busy_cpu_leaves_another_its_share)
{
    need_two_cpus();
    sleet *gen = open_pinned("");
    assert_int_equal(drain(gen), 4096 - 4 * 128);
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, mint_own_share, gen), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    sleet_close(gen);
}

RIG_TEST(a_thread_that_moves_down_borrows)
{
    need_two_cpus();
    sleet *gen = open_pinned("");
    assert_int_equal(sequence_of(gen), 0);
    fake_time_pass(SLEET_BURST_GAP); /* or it would take a run along */
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(1)), 0);
    assert_int_equal(sequence_of(gen), 128);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    assert_int_equal(sequence_of(gen), 640);
    sleet_close(gen);
}

/* Each hop goes on from the last on the shared word, so the tick's spares last for all of them. */
RIG_TEST(requests_and_replies_share_their_spares)
{
    need_two_cpus();
    sleet *gen = open_pinned("");
    assert_int_equal(sequence_of(gen), 0);
    int64_t id = 0;
    for (int hop = 1; hop <= 300; hop++) {
        fake_time_pass(hop % 3 ? 0 : SLEET_BURST_GAP);
        assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(hop % 2)), 0);
        id = hop % 3 ? sleet_next_after(gen, id) : sleet_next(gen);
        assert_int_equal(rig_parts(gen, id).sequence, hop == 1 ? 128 : 638 + hop);
    }
    assert_int_equal(rig_stats(gen).borrows, 3);
    fake_time_pass(MS);
    assert_int_equal(sequence_of(gen), 0); /* back on its lane */
    sleet_close(gen);
}

RIG_TEST(warming_uses_no_id)
{
    static const char *const ways[] = {"", "order=strict"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        rig_setup(NULL);
        sleet *gen = open_pinned(ways[i]);
        for (int64_t call = 0; call < 12; call++) {
            fake_time_pass(call % 3 ? 0 : MS);
            assert_int_equal(sleet_warm(gen), 0);
            assert_int_equal(sequence_of(gen), call % 3);
        }
        sleet_close(gen);
    }
}

/* As a thread leaves it that is stopped halfway through writing it. */
RIG_TEST(a_torn_tick_scale_is_not_used)
{
    sleet *gen = open_pinned("");
    sleet_stream *scale = &sleet_lane_of(&gen->minter.lanes, (uint32_t)rig_cpu(0))->line;
    for (int call = 0; call < 4; call++) {
        fake_time_pass(MS);
        assert_int_equal(rig_parts(gen, rig_next(gen)).unix_ms, rig_wall_ms());
        assert_true(call == 0 || scale->span > 0);
        scale->tick += 100;
    }
    sleet_close(gen);
}

RIG_TEST(a_guest_mints_from_spares_alone)
{
    sleet *gen = open_pinned("cpus=2000-2001");
    assert_int_equal(sequence_of(gen), 768);
    assert_int_equal(drain(gen), 4096 - 768 - 1);
    sleet_close(gen);
}

RIG_TEST(a_batch_goes_block_by_block_and_waits)
{
    static int64_t ids[4000];
    sleet *gen = open_pinned("");
    int64_t start_ms = rig_wall_ms();
    assert_int_equal(sequence_of(gen), 0);
    assert_int_equal(sleet_next_batch(gen, ids, COUNT(ids)), COUNT(ids));
    int64_t slot = 1;
    for (size_t i = 0; i < COUNT(ids); i++, slot = slot % 4096 == 127 ? slot + 513 : slot + 1) {
        assert_int_equal(rig_parts(gen, ids[i]).unix_ms, start_ms + slot / 4096);
        assert_int_equal(rig_parts(gen, ids[i]).sequence, slot % 4096);
    }
    assert_int_equal(rig_next(gen), ids[COUNT(ids) - 1] + 1);
    assert_int_equal(sleet_next_batch(gen, NULL, 0), 0);
    assert_int_equal(sleet_next_batch(gen, NULL, 1), SLEET_EINVAL);
    sleet_close(gen);
}

RIG_TEST(a_batch_is_short_once_its_time_is_up)
{
    static int64_t ids[5000];
    sleet *gen = open_pinned("order=strict timeout=0");
    assert_int_equal(sleet_next_batch(gen, ids, COUNT(ids)), 4096);
    assert_int_equal(sleet_next_batch(gen, ids, COUNT(ids)), SLEET_EAGAIN);
    sleet_close(gen);
}

static sleet *shared_gen;
static int64_t overtaking_id;

static void overtake(void)
{
    fake_time_pass(5 * MS);
    overtaking_id = sleet_next(shared_gen);
}

RIG_TEST(a_stale_reading_is_not_taken_for_a_step_back)
{
    sleet *gen = shared_gen = open_pinned("");
    fake_time_hook = overtake;
    int64_t id = rig_next(gen);
    assert_int_equal(id, overtaking_id + 1);
    assert_int_equal(rig_stats(gen).waits, 0);
    sleet_close(gen);
}

/* A caller whose reading is of the tick before: it was preempted. */
RIG_TEST(a_late_caller_lowers_no_word)
{
    sleet *gen = open_pinned("");
    uint64_t early = (uint64_t)rig_next(gen);
    sleet_fence fence = {.mark = (int64_t)(early >> 22) + 1, .node = 9 << 12};
    fake_time_pass(MS);
    int64_t last = 0;
    for (int i = 0; i < 128; i++)
        last = rig_next(gen);

    const sleet_run late = {early >> 22, early, 1, .may_borrow = true, .cpu = (uint32_t)rig_cpu(0)};
    sleet_run run = late;
    assert_int_equal(sleet_lanes_take(&gen->minter.lanes, &fence, &run), SLEET_TAKEN);
    assert_int_equal(run.last, last - 127 + 640);
    fence.mark--;
    run = late;
    assert_int_equal(sleet_lanes_take(&gen->minter.lanes, &fence, &run), SLEET_FENCE_STALE);
    sleet_close(gen);
}

RIG_TEST(next_after_exceeds_any_generators_id)
{
    sleet *gen = open_pinned("");
    int64_t first = rig_next(gen), tick = INT64_C(1) << 22;
    assert_int_equal(sleet_next_after(gen, first - 5000), first + 1);
    assert_int_equal(sleet_next_after(gen, first + 300), first + 640); /* another lane's */
    assert_int_equal(rig_stats(gen).waits, 0);
    assert_int_equal(sleet_next_after(gen, first + 4096), first + tick); /* a higher machine's */

    /* From a host whose clock is ahead: waited for, never borrowed. */
    int64_t reply = sleet_next_after(gen, first + 50 * tick - 1);
    assert_int_equal(reply, first + 50 * tick);
    assert_int_equal(rig_parts(gen, reply).unix_ms, rig_wall_ms());
    assert_int_equal(sleet_next_after(gen, first + 60000 * tick), SLEET_ECLOCK);
    assert_int_equal(sleet_next_after(gen, INT64_MAX), SLEET_ECLOCK);
    assert_int_equal(sleet_next_after(gen, SLEET_EAGAIN), SLEET_EINVAL);
    assert_int_equal(rig_next(gen), reply + 1);
    sleet_close(gen);
}
