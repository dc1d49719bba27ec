/* A baseline that were fast by being wrong would make every ratio worthless. */
#include "support/support.h"

#include "harness/baselines.h"
#include "harness/samples.h"
#include "harness/settings.h"
#include "harness/timer.h"

#include <stdlib.h>

enum { THREADS = 4, TIME_SHIFT = 22 };

typedef struct {
    bench_next *next;
    bench_baseline *baseline;
    pthread_barrier_t *start;
    int64_t *ids;
    size_t count;
} minter;

static void *mint(void *argument)
{
    const minter *self = argument;
    pthread_barrier_wait(self->start);
    for (size_t i = 0; i < self->count; i++)
        self->ids[i] = self->next(self->baseline);
    return NULL;
}

/* Returns how many calls waited. */
static uint64_t check_under_threads(bench_next *next, unsigned sequence_bits, size_t each)
{
    int64_t epoch_ms = bench_clock_ns(CLOCK_REALTIME) / BENCH_MS_NS - 1000;
    bench_baseline baseline;
    bench_baseline_init(&baseline, epoch_ms, TIME_SHIFT, sequence_bits);
    size_t count = THREADS * each;
    int64_t *ids = bench_samples_allocate(count);
    assert_non_null(ids);

    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    pthread_t threads[THREADS];
    minter minters[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        minters[i] = (minter){next, &baseline, &start, ids + i * each, each};
        assert_int_equal(pthread_create(&threads[i], NULL, mint, &minters[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int64_t last_ms = bench_clock_ns(CLOCK_REALTIME) / BENCH_MS_NS - epoch_ms;
    int64_t drift_ms = next == bench_cas_counter_next ? 1 + last_ms / 1000 : 0;

    for (size_t i = 0; i < count; i++) {
        assert_true(i % each == 0 || ids[i] > ids[i - 1]);
        assert_in_range(ids[i] >> TIME_SHIFT, 1000 - drift_ms, last_ms + drift_ms);
        assert_true((ids[i] & ((1 << TIME_SHIFT) - 1)) >> sequence_bits == 0);
    }
    bench_samples_sort(ids, count);
    for (size_t i = 1; i < count; i++)
        assert_true(ids[i] != ids[i - 1]);
    free(ids);
    return baseline.waits;
}

static void check(bench_next *next)
{
    assert_int_equal(check_under_threads(next, 22, 200000), 0);
    assert_true(check_under_threads(next, 2, 300) > 0);
}

static void mutex_gives_unique_rising_ids(void **state)
{
    (void)state;
    check(bench_mutex_next);
}

static void cas_gives_unique_rising_ids(void **state)
{
    (void)state;
    check(bench_cas_next);
}

static void cas_counter_gives_unique_rising_ids(void **state)
{
    (void)state;
    check(bench_cas_counter_next);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutex_gives_unique_rising_ids),
        cmocka_unit_test(cas_gives_unique_rising_ids),
        cmocka_unit_test(cas_counter_gives_unique_rising_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
