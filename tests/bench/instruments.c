/* The measuring tools, on inputs whose answer is known. */
#include "support/support.h"

#include "harness/edge.h"
#include "harness/footprint.h"
#include "harness/interrupts.h"
#include "harness/samples.h"
#include "harness/schedule.h"
#include "harness/spans.h"
#include "harness/timer.h"

#include <stdlib.h>
#include <sys/mman.h>

static void percentiles_take_the_nearest_rank(void **state)
{
    (void)state;
    int64_t samples[10000];
    for (size_t i = 0; i < COUNT(samples); i++)
        samples[i] = (int64_t)(i * 7919 % COUNT(samples) + 1) << 32;
    bench_samples_sort(samples, COUNT(samples));
    const struct {
        size_t count;
        double percent;
        int64_t rank;
    } cases[] = {{10000, 0, 1},     {10000, 50, 5000}, {10000, 99.99, 9999}, {10000, 100, 10000},
                 {1000, 99.9, 999}, {101, 99, 100},    {3, 50, 2},           {1, 99, 1}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(bench_percentile(samples, cases[i].count, cases[i].percent) >> 32,
                         cases[i].rank);
}

static void a_smooth_percentile_sees_between_the_steps_of_a_counter(void **state)
{
    (void)state;
    int64_t samples[1000];
    for (size_t i = 0; i < COUNT(samples); i++)
        samples[i] = i < 508 ? 10 : i < 990 ? 61 : 1000000;
    /* Ranks 475 to 525: 34 of 10, and 17 of 61. */
    assert_int_equal(bench_smooth_percentile(samples, COUNT(samples), 50), 27);
    assert_int_equal(bench_smooth_percentile(samples, COUNT(samples), 90), 61);
    assert_int_equal(bench_smooth_percentile(samples, 1, 90), 10);
}

enum { PERIOD = 1000, STALL_PERIODS = 500, CALLS = 100 };

static int64_t stall_once(void *calls)
{
    int64_t end = bench_cycles() + STALL_PERIODS * PERIOD;
    if ((*(int *)calls)++ > 0)
        return 1;
    while (bench_cycles() < end)
        continue;
    return 1;
}

/* Lower bounds alone, which no load on the host can break. */
static void a_stall_counts_against_every_call_that_it_delays(void **state)
{
    (void)state;
    int64_t response[CALLS], service[CALLS];
    bench_schedule schedule = {PERIOD, 1, 0, CALLS, response, service};
    int calls = 0;
    assert_int_equal(bench_follow_schedule(&schedule, stall_once, &calls), CALLS);
    assert_true(service[0] >= STALL_PERIODS * PERIOD);
    for (int64_t i = 1; i < CALLS; i++)
        assert_true(response[i] - service[i] >= (STALL_PERIODS - i) * PERIOD);
}

typedef struct {
    int64_t now_ns;
    int64_t error_ns;
    int steps_to_preemption;
} world;

static int64_t step(world *self)
{
    return self->now_ns += --self->steps_to_preemption == 0 ? 3300000 : 50;
}

static int64_t fake_wall_ns(void *context)
{
    return step(context);
}

static int64_t fake_tick_start_ns(void *context)
{
    world *self = context;
    return (step(self) + self->error_ns) / BENCH_MS_NS * BENCH_MS_NS;
}

static bench_edge find_edge(int64_t error_ns, int steps_to_preemption)
{
    world fake = {BENCH_SECOND_NS - error_ns - 1000, error_ns, steps_to_preemption};
    bench_edge edge;
    assert_int_equal(
        bench_find_edge(&(bench_clocks){fake_wall_ns, fake_tick_start_ns, &fake}, &edge), 0);
    return edge;
}

static void an_edge_shows_the_error_and_a_preemption_only_blurs_it(void **state)
{
    (void)state;
    const int64_t errors_ns[] = {0, 60000, -60000, 7300000, -7300000};
    for (size_t i = 0; i < COUNT(errors_ns); i++) {
        assert_true(find_edge(errors_ns[i], 0).doubt_ns <= 100);
        for (int steps = 0; steps < 30; steps++) {
            bench_edge edge = find_edge(errors_ns[i], steps);
            assert_true(llabs(edge.error_ns - errors_ns[i]) <= edge.doubt_ns);
        }
    }
}

static bool read_table(unsigned cpu, bench_interrupts *counts)
{
    char text[] = "       CPU0  CPU2  CPU12\n"
                  "  24:     1     2      3  IO-APIC  5-edge  ACPI:Ged\n"
                  "  36:    10    20     30  PCI-MSIX-0000:00:02.0  1-edge  virtio1-req.0\n"
                  " LOC:   100   200    300  Local timer interrupts\n"
                  " RES:  1000  2000   3000  Rescheduling interrupts\n"
                  " CAL:     4     5      6  Function call interrupts\n"
                  " TLB:     2     3      4  TLB shootdowns\n"
                  " ERR:    77\n";
    FILE *table = fmemopen(text, strlen(text), "r");
    assert_non_null(table);
    bool found = bench_read_interrupts(table, cpu, counts);
    fclose(table);
    return found;
}

static void interrupts_come_from_the_right_column(void **state)
{
    (void)state;
    bench_interrupts counts;
    assert_true(read_table(2, &counts));
    assert_int_equal(counts.timer, 200);
    assert_int_equal(counts.from_cpus, 2005);
    assert_int_equal(counts.other, 22);
    assert_true(read_table(0, &counts));
    assert_int_equal(counts.other, 11);
    assert_false(read_table(1, &counts));
}

static void the_footprint_sees_heap_and_untouched_mappings(void **state)
{
    (void)state;
    enum { SIZE = 64 * 1024 };
    int64_t before = bench_allocated_bytes();
    void *mapping = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int64_t mapped = bench_allocated_bytes();
    void *volatile block = malloc(SIZE);
    int64_t allocated = bench_allocated_bytes();
    free(block);
    munmap(mapping, SIZE);
    assert_true(bench_static_bytes("/libcmocka") > 0);
    assert_int_equal(bench_static_bytes("/no such library"), 0);
    if (before < 0)
        skip();
    assert_true(mapped - before >= SIZE);
    assert_true(allocated - mapped >= SIZE);
}

static void overlapping_spans_are_duplicates(void **state)
{
    (void)state;
    bench_span apart[] = {{10, 19}, {0, 0}, {20, 29}, {1, 9}};
    bench_uniqueness found = bench_check_spans(apart, COUNT(apart));
    assert_int_equal(found.checked, 30);
    assert_int_equal(found.duplicates, 0);
    /* 5 and 6 come twice, 50 three times, and 99 twice. */
    bench_span crossed[] = {{99, 120}, {50, 50}, {0, 99}, {5, 6}, {50, 50}};
    assert_int_equal(bench_check_spans(crossed, COUNT(crossed)).duplicates, 5);
}

/* Counts from 0, but skips 100, and after 200 goes back to 191 once. */
static int64_t count_badly(void *calls)
{
    int64_t call = (*(int64_t *)calls)++;
    return call < 100 ? call : call < 200 ? call + 1 : call - 9;
}

static void every_id_is_recorded_while_there_is_room(void **state)
{
    (void)state;
    for (size_t capacity = 1; capacity <= 3; capacity += 2) {
        int64_t calls = 0;
        bench_span spans[3];
        bench_spans record = {spans, .capacity = capacity};
        const bench_generator generator = {.next = count_badly, .state = &calls};
        assert_int_equal(bench_record_until(&generator, 0, &record), BENCH_CALLS_PER_LOOK);
        bench_uniqueness found = bench_check_spans(spans, record.count);
        assert_int_equal(found.checked, capacity == 1 ? 100 : calls);
        assert_int_equal(found.duplicates, capacity == 1 ? 0 : 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_take_the_nearest_rank),
        cmocka_unit_test(a_smooth_percentile_sees_between_the_steps_of_a_counter),
        cmocka_unit_test(a_stall_counts_against_every_call_that_it_delays),
        cmocka_unit_test(an_edge_shows_the_error_and_a_preemption_only_blurs_it),
        cmocka_unit_test(interrupts_come_from_the_right_column),
        cmocka_unit_test(the_footprint_sees_heap_and_untouched_mappings),
        cmocka_unit_test(overlapping_spans_are_duplicates),
        cmocka_unit_test(every_id_is_recorded_while_there_is_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
