/* The shard function. */
#include "support/support.h"

/* Users have stored data by these results. If this test fails, the code is wrong, not the test. */
TEST(results_never_change)
{
    static const int32_t counts[] = {1, 16, 1000, INT32_MAX};
    static const struct {
        int64_t id;
        int32_t shards[COUNT(counts)];
    } vectors[] = {
        {0, {0, 0, 0, 0}},
        {1, {0, 5, 789, 1026503200}},
        {890399407000784896, {0, 3, 651, 1295394}},
        {1785223470585921538, {0, 12, 412, 1015739053}},
        {INT64_MAX, {0, 13, 533, 775304379}},
    };
    for (size_t i = 0; i < COUNT(vectors); i++)
        for (size_t count = 0; count < COUNT(counts); count++)
            assert_int_equal(sleet_shard(vectors[i].id, counts[count]), vectors[i].shards[count]);
}

TEST(ids_spread_evenly_at_any_pace)
{
    enum { EACH = 1600, SPREAD = 200 }; /* five standard deviations */
    static const int32_t counts[] = {2, 10, 16, 64};
    static const int64_t steps[] = {INT64_C(1000) << 22, INT64_C(1024) << 22, 1 << 22, 4096, 1};
    for (size_t count = 0; count < COUNT(counts); count++) {
        for (size_t step = 0; step < COUNT(steps); step++) {
            int hits[64] = {0};
            for (int64_t i = 0; i < EACH * counts[count]; i++)
                hits[sleet_shard(890399407000784896 + i * steps[step], counts[count])]++;
            for (int32_t shard = 0; shard < counts[count]; shard++)
                assert_in_range(hits[shard], EACH - SPREAD, EACH + SPREAD);
        }
    }
}

TEST(doubling_splits_each_shard_in_two)
{
    uint64_t seed = 2;
    for (int32_t shards = 1; shards < 1000; shards++) {
        int64_t id = (int64_t)(test_random(&seed) >> 1);
        assert_int_equal(sleet_shard(id, 2 * shards) % shards, sleet_shard(id, shards));
    }
}

TEST(bad_arguments_are_refused)
{
    assert_int_equal(sleet_shard(-1, 16), SLEET_EINVAL);
    assert_int_equal(sleet_shard(1, 0), SLEET_EINVAL);
    assert_int_equal(sleet_shard(1, -16), SLEET_EINVAL);
}
