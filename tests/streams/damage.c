/* Every minting call ends in time after a stray write has changed one word of the segment. */
#include <stdlib.h>
#include <unistd.h>

#include "mint/thread_cache.h"
#include "streams_rig.h"

#define TIMEOUT_NS (5 * MS)

enum { CALLS = 9 + MIXED_KINDS, BATCH = 600 };

static int64_t call(sleet *gen, int kind, int64_t last)
{
    static int64_t ids[BATCH];
    switch (kind) {
    case 0:
        return sleet_next(gen);
    case 1:
        return sleet_try_next(gen);
    case 2:
        return sleet_next_batch(gen, ids, BATCH);
    case 3:
        return sleet_try_next_batch(gen, ids, BATCH);
    case 4:
        return sleet_next_after(gen, last);
    case 5:
        return sleet_next_at(gen, sleet_wall_ns());
    case 6:
        return sleet_try_next_at(gen, 0);
    case 7:
        return sleet_warm(gen);
    case 8:
        return sleet_stream_next_batch(gen, sleet_stream_for(gen, 0), ids, BATCH);
    default:
        return mint_mixed(gen, sleet_stream_for(gen, 0), (uint64_t)kind, ids);
    }
}

/* Each call meets the damage first, with the segment, the thread and the time as they were. */
static void damage_each_word(sleet *gen, void *start, size_t size, int64_t last)
{
    struct sleet_cache *cache = sleet_thread_cache_find(&gen->minter), sound_cache = *cache;
    void *sound = memcpy(malloc(gen->segment.size), gen->segment.start, gen->segment.size);
    int64_t start_ns = sleet_boot_ns();
    for (uint64_t *word = start; word < (uint64_t *)start + size / 8; word++) {
        const uint64_t values[] = {0,
                                   7,
                                   INT64_MAX,
                                   UINT64_C(1) << 63,
                                   UINT64_MAX - 1,
                                   UINT64_MAX,
                                   *word ^ UINT64_C(1) << 11,
                                   *word + (UINT64_C(1) << 40)};
        for (size_t turn = 0; turn < COUNT(values) * CALLS; turn++) {
            *word = values[turn / CALLS];
            for (int again = 0; again < 2; again++)
                call(gen, (int)(turn % CALLS), last);
            assert_in_range(sleet_boot_ns() - start_ns, 0, 2 * (TIMEOUT_NS + 2 * MS));
            fake_time_pass(start_ns - sleet_boot_ns());
            memcpy(gen->segment.start, sound, gen->segment.size);
            *cache = sound_cache;
        }
    }
    free(sound);
}

static uint64_t *published_copy(sleet *gen)
{
    sleet_latch *latch = &gen->segment.start->latch;
    return latch->copies[latch->word % SLEET_LATCH_COPIES];
}

/* Its CPU's lane and its stream have been used. With `has_scales` they have scales that hold. */
static sleet *open_used(const char *more, bool has_scales, int64_t *last)
{
    sleet *gen = rig_open("machine=9 timeout=5ms %s" STEPPED, more);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    rig_next(gen);
    rig_run(gen, 10 * MS);
    rig_next(gen);
    *last = stream_next(gen, 0);
    if (!has_scales)
        sleet_lanes_forget_scales(&gen->minter.lanes);
    fake_time_pass(MS);
    return gen;
}

RIG_TEST(whichever_word_is_changed_each_call_ends_in_time)
{
    static const char *const variants[] = {"", "order=strict"};
    fake_time_detach(0);
    for (size_t i = 0; i < 2 * COUNT(variants); i++) {
        int64_t last;
        sleet *gen = open_used(variants[i / 2], i % 2, &last);
        const sleet_lanes *lanes = &gen->minter.lanes;
        size_t lane_size = offsetof(sleet_lane_state, spinning_until_ns) + 8;
        damage_each_word(gen, &lanes->shared->lane, lane_size, last);
        damage_each_word(gen, &lanes->shared->spares, 16, last);
        damage_each_word(gen, lanes->streams, lane_size, last);
        damage_each_word(gen, sleet_lane_of(lanes, (uint32_t)rig_cpu(0)), lane_size, last);
        damage_each_word(gen, &gen->segment.start->latch.word, 8, last);
        damage_each_word(gen, published_copy(gen), sizeof(sleet_snapshot), last);
        rig_next(gen);
        sleet_close(gen);
    }
}

RIG_TEST(damage_that_a_call_can_see_is_named)
{
    fake_time_detach(0);
    int64_t last;
    sleet *gen = open_used("", false, &last);
    sleet_snapshot *snapshot = (sleet_snapshot *)published_copy(gen);
    uint64_t *lane = &sleet_lane_of(&gen->minter.lanes, (uint32_t)rig_cpu(0))->line.word;
    uint64_t *stream = &gen->minter.lanes.streams->line.word;
    const struct {
        void *word;
        uint64_t value;
    } cases[] = {
        {lane, INT64_MAX},
        {lane, 0},
        {stream, INT64_MAX},
        {stream, 0},
        {&snapshot->fence.refusal, 12345}, /* which must not pass for an ID */
        {&snapshot->fence.node, UINT64_C(1) << 50},
        {&snapshot->fence.floor, INT64_MAX},
        {&snapshot->fence.mark, UINT64_MAX},
        {&snapshot->map.time_ns, 7},
        {&snapshot->scale.boot_ns, INT64_MAX},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t sound;
        memcpy(&sound, cases[i].word, 8);
        memcpy(cases[i].word, &cases[i].value, 8);
        sleet_lanes_forget_scales(&gen->minter.lanes);
        assert_int_equal(cases[i].word == stream ? stream_try(gen, 0) : sleet_try_next(gen),
                         SLEET_EIO);
        assert_contains(rig_stats(gen).last_error, "memory is damaged");
        memcpy(cases[i].word, &sound, 8);
    }
    sleet_close(gen);
}

RIG_TEST(a_lane_with_a_wrong_sub_id_takes_no_block_of_anothers)
{
    fake_time_detach(0);
    int64_t last;
    sleet *gen = open_used("", false, &last);
    sleet_description about = rig_describe(gen);
    sleet_lane_of(&gen->minter.lanes, (uint32_t)rig_cpu(0))->sub_id = (uint64_t)about.lanes;
    for (int tick = 0; tick < 2; tick++, fake_time_pass(MS))
        assert_int_equal(rig_parts(gen, rig_next(gen)).sequence, (about.lanes + 1) * about.block);
    sleet_close(gen);
}

int main(void)
{
    alarm(300); /* the fault is a call that never ends */
    return test_run_all();
}
