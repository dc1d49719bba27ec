/* Streams across processes: members and forked children. */
#include "streams_rig.h"

typedef struct {
    const char *options;
    racer racer;
} member;

static void open_and_race(void *context)
{
    member *own = context;
    own->racer.gen = share_open(own->options);
    race(&own->racer);
    sleet_close(own->racer.gen);
}

SHARE_TEST(a_stream_rises_across_members)
{
    static const char *const variants[] = {"streams=2 window=1h", "window=1h machine=10"};
    enum { MEMBERS = 3 };
    static racer racers[MEMBERS];
    member *members = test_shared_memory(MEMBERS * sizeof *members);
    for (size_t i = 0; i < COUNT(variants); i++) {
        _Atomic int64_t *highest = test_shared_memory(RACE_STREAMS * sizeof *highest);
        pid_t children[MEMBERS];
        for (size_t m = 0; m < MEMBERS; m++) {
            members[m].options = variants[i];
            members[m].racer = (racer){.highest = highest, .seed = m};
            children[m] = test_fork(open_and_race, &members[m]);
        }
        for (size_t m = 0; m < MEMBERS; m++) {
            test_join(children[m]);
            racers[m] = members[m].racer;
        }
        judge_race(racers, MEMBERS, 0);
    }
}

SHARE_TEST(members_must_agree_on_the_streams)
{
    sleet *gen = share_open("streams=4");
    assert_contains(share_refused(SLEET_EINVAL, ""), "have streams=4, and this one has streams=1");
    assert_contains(share_refused(SLEET_EINVAL, "streams=5"), "and this one has streams=5");
    sleet_close(gen);
}

SHARE_TEST(once_all_have_closed_the_number_may_change)
{
    fake_time_detach(0);
    static const char *const variants[] = {STEPPED, "streams=1024" STEPPED, "streams=2" STEPPED,
                                           STEPPED};
    int64_t last = 0;
    for (size_t i = 0; i < COUNT(variants); i++) {
        sleet *gen = share_open(variants[i]);
        int64_t id = stream_next(gen, 1023);
        assert_true(id > last);
        last = id;
        sleet_close(gen);
    }
}

/* Opening waits for the tick of `after`, but a stream's scale may lag the clock that it read. So
 * here the option is set once the member is open. */
SHARE_TEST(a_stream_is_raised_above_one_members_after)
{
    fake_time_detach(0);
    sleet *first = share_open("streams=2" STEPPED), *second = share_open("streams=2" STEPPED);
    int64_t id = stream_next(first, 0), start_ms = rig_wall_ms();
    second->options.after = id + (1 << 12); /* of the next machine, in the same tick */
    assert_true(stream_next(second, 0) > second->options.after);
    assert_int_equal(rig_wall_ms(), start_ms + 1);
    id = stream_next(second, 0);
    assert_int_equal(stream_next(second, 0), id + 1); /* it is raised only once */

    second->options.after = id + (INT64_C(3600000) << 22);
    sleet_stream *stream;
    assert_null(sleet_stream_for(second, 1));
    assert_int_equal(sleet_stream_find(second, 1, &stream), SLEET_ECLOCK);
    assert_contains(rig_stats(second).last_error, "ahead");
    stream_next(first, 1);
    sleet_close(second);
    sleet_close(first);
}

static void be_refused(void *gen)
{
    int64_t ids[MIXED_MAX];
    for (uint64_t kind = 0; kind < MIXED_KINDS; kind++)
        assert_int_equal(mint_mixed(gen, sleet_stream_for(gen, 0), kind, ids), SLEET_EFORKED);
    sleet_shutdown(gen);
    sleet_close(gen);
}

SHARE_TEST(a_private_generators_child_gets_no_id)
{
    for (int streams = 1; streams <= 2; streams++) {
        sleet *gen = rig_open("machine=9 keeper=manual window=1h streams=%d", streams);
        int64_t id = stream_next(gen, 0);
        test_join(test_fork(be_refused, gen));
        assert_true(stream_next(gen, 0) > id);
        assert_int_equal(rig_node(9).state, SLEET_NODE_HELD);
        sleet_close(gen);
    }
}

static uint64_t childs_kind;

static void mint_and_be_a_member(void *context)
{
    sleet *gen = context;
    int64_t ids[MIXED_MAX];
    assert_true(mint_mixed(gen, sleet_stream_for(gen, 0), childs_kind, ids) > 0);
    assert_true(gen->minter.process->attached);
}

/* Or a child whose parent has gone would mint under a machine ID that nobody holds. */
SHARE_TEST(a_childs_first_call_on_a_stream_makes_it_a_member)
{
    sleet *gen = share_open("keeper=manual window=1h");
    for (childs_kind = 0; childs_kind < MIXED_KINDS; childs_kind++) {
        assert_true(sleet_maintain(gen) > 0);
        stream_next(gen, 0);
        test_join(test_fork(mint_and_be_a_member, gen));
    }
    sleet_close(gen);
}
