/* The sort behind sleet verify, in memory and through the temporary file. */
#include <unistd.h>

#include "audit/sorter.h"
#include "support/support.h"

typedef int64_t pattern(uint64_t place);

static int64_t scattered(uint64_t place)
{
    return (int64_t)(test_random(&place) >> 1);
}

static int64_t rising(uint64_t place)
{
    return (int64_t)place / 2;
}

static int64_t falling(uint64_t place)
{
    return INT64_MAX - (int64_t)place / 2;
}

static int64_t host_by_host(uint64_t place)
{
    return (int64_t)(place % 10000 << 22 | place / 30000 << 12);
}

static int64_t extremes(uint64_t place)
{
    return scattered(place) % 2 ? INT64_MAX : 0;
}

typedef struct {
    pattern *id_at;
    uint64_t total;
    uint64_t seen;
    audit_record last;
} check;

/* Records that are all genuine, strictly rising and as many as went in, are those that went in. */
static bool check_records(const audit_record *records, size_t count, void *context)
{
    check *state = context;
    for (const audit_record *record = records; record < records + count; record++) {
        bool rises = record->id > state->last.id ||
                     (record->id == state->last.id && record->place > state->last.place);
        if (!rises || record->place >= state->total || record->id != state->id_at(record->place))
            return false;
        state->last = *record;
        state->seen++;
    }
    return true;
}

static bool add(audit_sorter *sorter, pattern *id_at, uint64_t total)
{
    for (uint64_t place = 0; place < total; place++)
        if (!audit_sorter_add(sorter, (audit_record){id_at(place), place}))
            return false;
    return true;
}

static void sort(pattern *id_at, uint64_t total, size_t capacity)
{
    const char *directory = test_directory();
    audit_sorter sorter;
    check state = {.id_at = id_at, .total = total, .last.id = -1};
    assert_true(audit_sorter_open(&sorter, capacity * sizeof(audit_record), directory));
    assert_true(add(&sorter, id_at, total));
    assert_true(audit_sorter_finish(&sorter, check_records, &state));
    assert_int_equal(state.seen, total);
    assert_int_equal(sorter.spill.count, total > capacity ? total : 0);
    /* Only an empty directory can be removed, and the file is still open. */
    assert_int_equal(rmdir(directory), 0);
    audit_sorter_close(&sorter);
}

TEST(records_come_out_sorted_and_stable)
{
    static pattern *const patterns[] = {scattered, rising, falling, host_by_host, extremes};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        for (uint64_t total = 0; total < 4; total++)
            sort(patterns[i], total, 4096);
        sort(patterns[i], 4096, 4096);
        sort(patterns[i], 4097, 4096);
        sort(patterns[i], 16 * 4096, 4096);
        sort(patterns[i], 70001, 100000);
        sort(patterns[i], 90001, 40000);
    }
}

TEST(a_file_cut_short_is_an_error)
{
    audit_sorter sorter;
    check seen = {.id_at = rising, .total = 4096, .last.id = -1};
    assert_true(audit_sorter_open(&sorter, 4096 * sizeof(audit_record), test_directory()));
    assert_true(add(&sorter, rising, seen.total) && audit_sorter_spill(&sorter));
    assert_int_equal(ftruncate(sorter.spill.descriptor, 4096 * sizeof(audit_record) - 1), 0);
    assert_false(audit_sorter_finish(&sorter, check_records, &seen));
    assert_int_equal(seen.seen, 0);
    audit_sorter_close(&sorter);
}

TEST(more_runs_than_the_memory_can_merge_are_refused)
{
    audit_sorter sorter;
    check seen = {.id_at = rising, .total = 16 * 4096 + 1, .last.id = -1};
    assert_true(audit_sorter_open(&sorter, 4096 * sizeof(audit_record), test_directory()));
    assert_true(add(&sorter, rising, seen.total));
    assert_false(audit_sorter_finish(&sorter, check_records, &seen));
    assert_int_equal(seen.seen, 0);
    audit_sorter_close(&sorter);
}
