/* Each of the five needs fails for its own reason, and for no other. */
#include "support/support.h"

#include "alternatives/alternatives.h"

enum { MS = 1000000, FAST = BENCH_RATE_NEEDED + 1 };

/* A letter for each need that is met: unique, numeric, fits, ordered, speedy. */
static const char *needs_met(const bench_issue *issues, size_t count, double per_second)
{
    static char letters[6];
    bench_score score;
    assert_true(bench_score_issues(issues, count, per_second, &score));
    const bool met[] = {score.unique, score.numeric, score.fits, score.ordered, score.fast};
    for (size_t i = 0; i < COUNT(met); i++)
        letters[i] = (met[i] ? "unfos" : "-----")[i];
    return letters;
}

#define assert_needs(expected, per_second, ...)                                      \
    do {                                                                             \
        const bench_issue issues[] = {__VA_ARGS__};                                  \
        assert_string_equal(needs_met(issues, COUNT(issues), per_second), expected); \
    } while (0)

TEST(sound_ids_meet_every_need)
{
    assert_needs("unfos", FAST, {"9", 0, 1}, {"10", 5 * MS, 6 * MS},
                 {"18446744073709551615", 9 * MS, 9 * MS});
}

TEST(each_fault_fails_one_need)
{
    assert_needs("-nfos", FAST, {"7", 0, 1}, {"8", 9 * MS, 9 * MS}, {"7", 5 * MS, 5 * MS});
    assert_needs("u-fos", FAST, {"7", 0, 1}, {"00-fF", 5 * MS, 5 * MS});
    assert_needs("un-os", FAST, {"7", 0, 1}, {"18446744073709551616", 5 * MS, 5 * MS});
    assert_needs("unf-s", FAST, {"9", 0, 1}, {"8", 2, 3}, {"7", MS + 2, MS + 3});
    assert_needs("unfo-", BENCH_RATE_NEEDED, {"7", 0, 1});
}

TEST(uuids_are_compared_in_all_their_bits)
{
    assert_needs("u---s", FAST, {"f0000000-0000-4000-8000-00000000000a", 0, 1},
                 {"e0000000-0000-4000-8000-00000000000a", 5 * MS, 5 * MS});
}

TEST(close_or_overlapping_calls_have_no_order)
{
    assert_needs("unfos", FAST, {"8", 0, 1}, {"7", MS + 1, MS + 2});
    assert_needs("unfos", FAST, {"7", 0, 20 * MS}, {"8", 5 * MS, 5 * MS});
    assert_needs("unfos", FAST, {"8", 0, 20 * MS}, {"7", 5 * MS, 5 * MS});
}

TEST(no_ids_have_no_score)
{
    bench_score score;
    assert_false(bench_score_issues(NULL, 0, FAST, &score));
}
